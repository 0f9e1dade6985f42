// The variables that a function has at one of its instructions.
#pragma once

#include <vector>

#include "debuginfo/dwarf_info.hpp"

namespace spile::debuginfo {

/// The parameters in order, then the locals from the innermost block out. Those that are shadowed are left out.
/// With no view, it is that of the function's entry if the address is too, and otherwise the last.
std::vector<Variable> variables_at(const DwarfInfo& info, const Instance& instance, uint64_t pc,
                                   std::optional<uint32_t> view);

/// Just after the return, named "return", "return2" and so on. Nothing unless the function is written in Go.
std::optional<std::vector<Variable>> go_results(const DwarfInfo& info, const Instance& instance);

Signature signature_of(const DwarfInfo& info, const Instance& instance);

}  // namespace spile::debuginfo
