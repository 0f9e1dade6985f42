// SPILE_COVERAGE, for the tests: a module that logs which parts of the tapsets it ran.
#pragma once

#include <string>

#include "ir/program.hpp"

namespace spile::driver {

/// Makes an optimised program note its hits, and log each as "spile-hit KIND NAME" when it ends.
/// Returns C that must follow the program's own.
std::string add_coverage(ir::Program& program);

}  // namespace spile::driver
