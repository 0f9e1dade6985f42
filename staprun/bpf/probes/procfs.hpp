// The procfs probes. BPF can make no file, so those who would use one ask here.
#pragma once

#include <mutex>

#include "abi/bpf_procfs.h"
#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {

/// Any thread may use it, also once the script has ended.
class Procfs {
 public:
  void attach(const Services& services);
  /// Waits for a handler that is running. None runs afterwards.
  void close();

  /// The text of the prometheus probes; or nothing, and errno is as after a read of a module's file.
  std::optional<std::string> read_metrics();
  /// Of enum stp_input_kind.
  char kinds_of_input() const;
  void take_input(char kind, std::string_view text);

 private:
  stp_bpf_file_result run(const portable::Record& site) const;

  std::mutex mutex_;
  FileDescriptor program_;
  Sites sites_;
  stp_bpf_file* file_ = nullptr;
  char* text_ = nullptr;
  size_t longest_string_ = 0;
};

}  // namespace spile::staprun::bpf
