// Plays a module's part for a script that was built with --runtime=bpf: it answers staprun's session, in a thread.
#pragma once

#include "staprun/bpf/family.hpp"
#include "staprun/bpf/host_helpers.hpp"
#include "staprun/bpf/images.hpp"
#include "staprun/bpf/probes/procfs.hpp"
#include "staprun/options.hpp"

namespace spile::staprun::bpf {

class Host {
 public:
  Host(portable::Script script, const Options& options, std::vector<Setting> settings, Channels channels);

  /// Returns once the script has ended.
  void serve();
  std::shared_ptr<Images> images() const { return images_; }
  std::shared_ptr<Procfs> procfs() const { return procfs_; }

 private:
  void take(const Message& message);
  void start(stp_start_message message);
  bool prepare();
  void take_input(std::string_view payload);
  uint64_t room_to_grow() const;
  void tick();
  void end();
  uint64_t fact(const std::string& member) const { return script_.symbol("stp_script." + member); }

  portable::Script script_;
  const Options& options_;
  std::vector<Setting> settings_;
  Channels channels_;
  Heap heap_;
  std::shared_ptr<Images> images_ = std::make_shared<Images>(script_, heap_);
  std::shared_ptr<Procfs> procfs_ = std::make_shared<Procfs>();
  FileDescriptor viewer_;
  HostHelpers helpers_;
  Interpreter interpreter_;
  std::optional<Kernel> kernel_;
  std::optional<Services> services_;
  int cgroup_ = -1;
  std::unique_ptr<Family> tasks_;
  std::vector<std::unique_ptr<Family>> families_;
  bool has_started_ = false, has_begun_ = false, has_asked_to_exit_ = false;
};

}  // namespace spile::staprun::bpf
