// Values as text: the `$` and `$$` suffixes, and $$vars and its kin.
#pragma once

#include <vector>

#include "debuginfo/value.hpp"

namespace spile::debuginfo {

/// Never fails when it runs: what cannot be read shows as "?" or "ERROR".
ir::Node pretty_print(const Value& value, bool is_deep);

/// "name=value" for each.
ir::Node print_variables(const std::vector<Variable>& variables, Detail detail);

}  // namespace spile::debuginfo
