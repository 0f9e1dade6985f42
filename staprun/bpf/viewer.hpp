// The namespaces in which ns_pid() and its kin give their results.
#pragma once

#include "staprun/bpf/heap.hpp"

namespace spile::staprun::bpf {

/// Tells the script those of `process`, or with 0 of this one. The descriptor keeps the PID namespace's number its own.
FileDescriptor describe_viewer(const portable::Script& script, const Heap& heap, int process);

}  // namespace spile::staprun::bpf
