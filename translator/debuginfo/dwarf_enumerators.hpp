// Enumerators in DWARF. Every unit repeats those of its headers, so they are left out of DwarfIndex, and have an index
// of their own that is made only for a script that needs it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "debuginfo/dwarf_info.hpp"
#include "debuginfo/enumerators.hpp"

namespace spile::debuginfo {

/// Names the index's layout in the cache.
constexpr const char* enumerator_index_format = "enumerator-index-1";

std::string build_enumerator_index(const DwarfInfo& info);

/// `name` may start with scopes, as in "Colour::red", and end with "@FILE".
std::vector<Constant> constants_in_index(const DwarfInfo& info, std::string_view index, const std::string& name);

/// Those that the function declares, or else those at the top level of its source file. This needs no index.
std::vector<Constant> constants_near(const DwarfInfo& info, const Instance& function, const std::string& name);

}  // namespace spile::debuginfo
