// Thread-local variables that DWARF gives no location, as on arm64. Their symbols tell where they are.
#pragma once

#include "debuginfo/dwarf_entry.hpp"
#include "debuginfo/dwarf_info.hpp"

namespace spile::debuginfo {

/// The variable's offset in its file's thread-local block. Nothing if it is not such a variable, or that is in doubt.
std::optional<uint64_t> undescribed_thread_offset(const Entry& variable, const DwarfInfo& info);

}  // namespace spile::debuginfo
