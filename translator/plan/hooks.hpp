// Chooses how each kernel function is hooked.
#pragma once

#include "ir/program.hpp"
#include "target/hook_registers.hpp"

namespace spile::plan {

/// Gives the sites at each function's start the cheapest hook that has all that their handlers use.
/// `has_pools` says that the script has chosen how many returns may be pending.
void choose_hooks(ir::Program& program, const target::HookRegisters& kept, bool has_pools);
bool uses_trampoline(const ir::Program& program);

}  // namespace spile::plan
