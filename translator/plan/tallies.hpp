// Which code runs often, and which globals it only adds to. runtime/abi/tally.h says what is done with those.
#pragma once

#include <vector>

#include "ir/analysis.hpp"

namespace spile::plan {

/// By routine: the kinds of handler that can reach it.
struct Reach {
  bool from_life = false;
  /// From a handler that runs beside others, but seldom: a slow timer, a procfs file or the conditions' update.
  bool from_rare = false;
  bool from_frequent = false;

  bool is_concurrent() const { return from_rare || from_frequent; }
};
std::vector<Reach> find_reach(const ir::Program& program, const ir::CallGraph& calls);

/// By global: whether frequent handlers use it, and only in statements like `n++`, `a[k] -= x` and `s <<< x`.
std::vector<bool> find_tallies(const ir::Program& program, const std::vector<Reach>& reach);

}  // namespace spile::plan
