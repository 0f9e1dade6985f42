// What the runtime for BPF, which has no headers, must know of the kernel. runtime/bpf/kernel.h says how it asks.
#pragma once

#include "probes/targets.hpp"

namespace spile::probes {

/// Nothing if the symbol is no such question.
std::optional<int64_t> kernel_fact(Targets& targets, const std::string& symbol);

}  // namespace spile::probes
