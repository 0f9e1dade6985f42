// The code of the stubs in a procedure linkage table.
#pragma once

#include "elf/elf_file.hpp"

namespace spile::target {

/// Every stub starts at a multiple of this in its section.
constexpr size_t stub_alignment = 8;

/// The slot that the stub at the start of `code` jumps through; nothing if no stub starts there.
/// `slots` is the file's DT_PLTGOT.
std::optional<uint64_t> slot_of_stub(const Architecture& architecture, std::string_view code, uint64_t address,
                                     uint64_t slots);

}  // namespace spile::target
