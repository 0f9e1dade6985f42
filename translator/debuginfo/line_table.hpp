// Reduces DWARF's line programs to the table that a script carries.
#pragma once

#include "elf/elf_file.hpp"
#include "ir/line_table.hpp"

namespace spile::debuginfo {

constexpr const char* line_table_format = "lines2";

/// The lines of the code from `start` to `end`, as bytes for the cache.
std::string build_line_table(const target::ElfFile& file, uint64_t start, uint64_t end);
/// The caller fills in the anchor and the offset.
ir::LineTable read_line_table(std::string_view bytes);

}  // namespace spile::debuginfo
