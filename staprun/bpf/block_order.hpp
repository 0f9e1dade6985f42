// Orders a function's blocks for BPF, where a backward jump costs about 100 instructions.
#pragma once

#include "portable/code.hpp"

namespace spile::staprun::bpf {

/// The same function, in which only another turn of a loop jumps backwards. Otherwise the order is kept.
portable::Function in_forward_order(const portable::Function& function);

}  // namespace spile::staprun::bpf
