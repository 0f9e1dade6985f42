// Attaches programs to instructions of a file: many to a link where the kernel has uprobe.multi, or else one to each of
// perf's uprobe events.
#pragma once

#include <span>

#include "staprun/bpf/program.hpp"

namespace spile::staprun::bpf {

struct Breakpoint {
  uint64_t offset = 0, semaphore_offset = 0, cookie = 0;
  int program = -1;
  /// With 0, every process gets it.
  int pid = 0;
  /// An errno, once the kernel has refused it.
  int error = 0;
};

/// Makes the plan one for breakpoints, with the registers as its words.
ProgramPlan for_breakpoints(ProgramPlan plan);

/// They last as long as the descriptors. Those that have an error already are left out.
std::vector<FileDescriptor> set_breakpoints(int file, std::span<Breakpoint> breakpoints);

}  // namespace spile::staprun::bpf
