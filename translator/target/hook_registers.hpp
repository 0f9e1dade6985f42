// The registers that the hooks of a kernel function keep, when they are lighter than a kprobe.
#pragma once

#include <vector>

namespace spile::target {

struct Architecture;

struct HookRegisters {
  std::vector<int> at_entry, at_return;
};

HookRegisters hook_registers(const Architecture& architecture);

}  // namespace spile::target
