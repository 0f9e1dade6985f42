// Learns when the kernel throttles a perf event. It says so in the event's ring, where a BPF program puts no samples.
#pragma once

#include <linux/perf_event.h>

#include <memory>

#include "base/files.hpp"

namespace spile::staprun::bpf {

class Throttles {
 public:
  explicit Throttles(const FileDescriptor& event);

  /// How many there have been since the last call.
  uint64_t take();

 private:
  std::shared_ptr<perf_event_mmap_page> ring_;
};

}  // namespace spile::staprun::bpf
