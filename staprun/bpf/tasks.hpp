// Follows tasks as they come and go: for the target set, and to free the threads' own variables.
#pragma once

#include "staprun/bpf/family.hpp"

namespace spile::staprun::bpf {

/// Tells the script of the folder that --cgroup names, and whether that is still there.
void describe_cgroup(Interpreter& interpreter, int folder);

/// Does only what the script has a use for. `cgroup` is that folder, or -1.
std::unique_ptr<Family> follow_tasks(const Services& services, int cgroup);

/// Runs the plan at one of the kernel's own tracepoints, with its first arguments as the runner's words.
FileDescriptor hook_tracepoint(const Services& services, const char* name, ProgramPlan plan, int argument_count);

}  // namespace spile::staprun::bpf
