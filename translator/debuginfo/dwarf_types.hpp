// Types from DWARF entries.
#pragma once

#include "debuginfo/binary.hpp"
#include "debuginfo/dwarf_entry.hpp"

namespace spile::debuginfo {

/// Every base type counts as an integer here.
Type::Kind kind_of_tag(int tag);

std::vector<Enumerator> enumerators_of(const Entry& enumeration);

/// The type that `entry` is. `binary` finds the definitions of types that are only declared.
TypePtr type_from(const Entry& entry, Binary& binary);
/// The type of a variable, member or function's result.
TypePtr type_of(const Entry& entry, Binary& binary);

}  // namespace spile::debuginfo
