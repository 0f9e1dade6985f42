// Runs a script that was built with --runtime=bpf.
#include <fcntl.h>
#include <sys/socket.h>

#include <thread>

#include "base/subprocess.hpp"
#include "staprun/bpf/host.hpp"
#include "staprun/bpf/refusals.hpp"
#include "staprun/load/script.hpp"
#include "staprun/load/settings.hpp"

namespace spile::staprun {
namespace {

class BpfScript : public Script {
 public:
  BpfScript(const target::ModuleFile& file, const Options& options, Reporter& reporter)
      : sends_stacks_(!file.info("spile_stacks").empty()) {
    auto [our_control, its_control] = socket_pair(SOCK_SEQPACKET);
    Pipe trace;
    control = std::move(our_control);
    traces.push_back(std::move(trace.read_end));
    for (const int descriptor : {control.get(), traces.front().get()}) fcntl(descriptor, F_SETFL, O_NONBLOCK);
    host_.emplace(portable::Script::from_file(file.bytes(), file.path()), options,
                  checked_settings(options.settings, file.info("parmtype"), reporter),
                  bpf::Channels(std::move(its_control), std::move(trace.write_end)));
    image_receiver = host_->images();
    read_metrics = [procfs = host_->procfs()] { return procfs->read_metrics(); };
    thread_ = std::jthread([this] {
      host_->serve();
      host_.reset();
    });
  }
  BpfScript(const BpfScript&) = delete;
  BpfScript& operator=(const BpfScript&) = delete;
  ~BpfScript() override { BpfScript::unload(); }

  bool is_in_kernel() const override { return false; }
  bool sends_stacks() const override { return sends_stacks_; }

  void unload() override {
    traces.clear();
    control.close();
    thread_ = {};
  }

 private:
  bool sends_stacks_;
  std::optional<bpf::Host> host_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Script> start_bpf_script(const target::ModuleFile& file, const Options& options, Reporter& reporter) {
  bpf::check_surroundings();
  return std::make_unique<BpfScript>(file, options, reporter);
}

}  // namespace spile::staprun
