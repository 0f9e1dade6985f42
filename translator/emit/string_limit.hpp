// How long a script's strings may be, if the user has not said.
#pragma once

#include "emit/emit.hpp"

namespace spile::emit {

/// Makes room for a path, after the longest of the script's literals and of `settings`. Throws if no string can hold
/// that.
void fit_strings(Limits& limits, const ir::Program& program, const std::vector<std::string>& settings);

}  // namespace spile::emit
