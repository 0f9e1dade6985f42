// A perf event for each CPU, which follows a process's descendants and copies their stacks on its CPU time.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "abi/processor.h"
#include "base/files.hpp"
#include STP_ARCH_FILE(sampling.h)

namespace spile::staprun {

constexpr std::array sample_registers{STP_PERF_REGISTERS};

/// How every record ends, and how a sample starts.
struct PerfIdentity {
  uint32_t process;
  uint32_t thread;
  uint64_t time;
};

/// After its header. A copy of the stack follows.
struct PerfSample {
  PerfIdentity identity;
  uint64_t register_abi;
  std::array<uint64_t, sample_registers.size()> registers;
  uint64_t stack_bytes;
};

/// What the bytes lack is zeros.
template <typename Fields>
Fields fields_at(std::string_view bytes, size_t offset) {
  Fields fields{};
  if (offset < bytes.size()) bytes.copy(reinterpret_cast<char*>(&fields), sizeof fields, offset);
  return fields;
}

class PerfRings {
 public:
  /// Sampling begins at the next exec of `process`. Throws if the kernel refuses.
  PerfRings(pid_t process, bool sees_kernel_time);

  /// How many samples a ring holds.
  size_t capacity() const;
  void set_period(uint64_t nanoseconds);
  /// Adds each new record by its time. The unused part of a sample's stack is left off.
  void read(std::multimap<uint64_t, std::string>& records);
  /// Whether the last read found a ring full. The kernel says what it dropped only when it next writes there.
  bool was_full() const { return was_full_; }

 private:
  struct Unmapper {
    void operator()(void* memory) const;
    size_t bytes;
  };

  bool map_rings();

  std::vector<FileDescriptor> events_;
  std::vector<std::unique_ptr<void, Unmapper>> rings_;
  size_t ring_bytes_ = 0;
  bool was_full_ = false;
};

}  // namespace spile::staprun
