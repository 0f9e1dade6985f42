// The IR as text that reads like a script, for -p2.
#pragma once

#include <string>

#include "ir/program.hpp"

namespace spile::ir {

/// Leaves out what is not used.
std::string print(const Program& program);
/// Two handlers of one probe behave alike if this is equal.
std::string print_body(const Program& program, const Routine& routine);

}  // namespace spile::ir
