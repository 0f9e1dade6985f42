#include "elf/dwarf_lines.hpp"

namespace spile::target {

void for_each_line(Dwarf_Die* unit, const std::function<void(const LineRow&)>& visit) {
  Dwarf_Lines* table = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(unit, &table, &count) != 0) return;
  for (size_t i = 0; i < count; i++) {
    Dwarf_Line* line = dwarf_onesrcline(table, i);
    LineRow row{.file = dwarf_linesrc(line, nullptr, nullptr)};
    dwarf_lineaddr(line, &row.address);
    dwarf_lineno(line, &row.number);
    dwarf_lineendsequence(line, &row.ends_sequence);
    if (row.file) visit(row);
  }
}

}  // namespace spile::target
