// The registers that the hooks of a kernel function keep, when they are lighter than a kprobe.
#pragma once

#include <array>

#include "arch/x86_64/registers.h"

namespace spile::target {

constexpr std::array registers_at_entry{STP_CALL_REGISTERS, STP_RSP, STP_RBP};
constexpr std::array registers_at_return{STP_RAX, STP_RDX, STP_RSP, STP_RBP};

}  // namespace spile::target
