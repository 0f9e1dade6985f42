// The helpers, for code that is interpreted.
#pragma once

#include "staprun/bpf/channels.hpp"
#include "staprun/bpf/interpreter.hpp"
#include "staprun/bpf/kernel.hpp"
#include "staprun/bpf/thread_stacks.hpp"

namespace spile::staprun::bpf {

class HostHelpers {
 public:
  HostHelpers(const portable::Script& script, Heap& heap, Channels& channels)
      : script_(script), heap_(heap), channels_(channels) {}

  /// Until then, only what sets a script up can be served.
  void use(Kernel& kernel) { kernel_ = &kernel; }
  uint64_t run(size_t helper, Interpreter::Arguments arguments);

 private:
  uint64_t run_in_kernel(size_t helper, Interpreter::Arguments arguments);
  void run_life_probe_in_kernel(uint64_t function, uint64_t argument);

  const portable::Script& script_;
  Heap& heap_;
  Channels& channels_;
  Kernel* kernel_ = nullptr;
  std::map<size_t, FileDescriptor> proxies_;
  std::map<uint64_t, FileDescriptor> life_programs_;
  uint64_t result_ = 0;
  ThreadStacks thread_stacks_;
};

/// Forwards one of the runtime's messages, which starts with its type.
void forward_message(Channels& channels, std::string_view message);

}  // namespace spile::staprun::bpf
