// The kernel stacks of other threads. BPF can unwind only a task that the kernel hands it, as an iterator does.
#pragma once

#include <span>

#include "base/files.hpp"

namespace spile::staprun::bpf {

class ThreadStacks {
 public:
  /// Gives the number of frames, which is 0 if there is no such thread.
  size_t unwind(int64_t thread, std::span<uint64_t> frames);

 private:
  FileDescriptor program_;
};

}  // namespace spile::staprun::bpf
