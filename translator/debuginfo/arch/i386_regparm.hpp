// A 32-bit x86 function may take its first arguments in registers, by an attribute or because the compiler sees all
// its callers. Neither its name nor its DWARF says so.
#pragma once

#include "debuginfo/dwarf_location.hpp"

namespace spile::debuginfo {

/// False unless there is reason to believe that all the arguments come on the stack. `entry` is at the function's
/// first instruction.
bool takes_arguments_on_stack(const Frame& entry, const Instance& instance, const std::vector<Entry>& parameters);

}  // namespace spile::debuginfo
