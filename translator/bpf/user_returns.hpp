// The returns of programs' functions that BPF cannot catch. A module puts a breakpoint in the caller while the thread
// waits, and no BPF program can make it wait.
#pragma once

#include "base/diagnostics.hpp"
#include "ir/program.hpp"

namespace spile::bpf {

bool needs_breakpoint_in_caller(const ir::Site& site);

/// Refuses such sites. Those of a wildcard that has others too are left out, with a warning.
void check_user_returns(const ir::Program& program, Diagnostics& diagnostics);

}  // namespace spile::bpf
