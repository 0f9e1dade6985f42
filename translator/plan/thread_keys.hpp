// Which arrays frequent handlers index only by tid(). runtime/abi/stripes.h says what is done with those.
#pragma once

#include <optional>
#include <vector>

#include "plan/tallies.hpp"

namespace spile::plan {

/// By global: the key that is tid() wherever a frequent handler uses the array. Only for arrays of numbers by numbers,
/// with no size and no %, whose elements nothing ever lists.
std::vector<std::optional<size_t>> find_thread_keys(const ir::Program& program, const ir::CallGraph& calls,
                                                    const std::vector<Reach>& reach);

}  // namespace spile::plan
