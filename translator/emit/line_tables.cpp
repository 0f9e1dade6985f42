#include "emit/line_tables.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace spile::emit {
namespace {

constexpr size_t characters_per_line = 1024;

std::string define_parts(const ir::LineTable& table, size_t index) {
  std::string text = fmt::format("static const stp_u32 line_blocks{}[] = {{", index);
  for (const uint32_t start : table.blocks) text += fmt::format(" {},", start);
  text += fmt::format(" }};\nstatic const char *const line_files{}[] = {{\n", index);
  for (const std::string& file : table.files) text += "\t" + c_quote(file) + ",\n";
  text += fmt::format("}};\nstatic const char line_rows{}[] = \"\"", index);
  for (size_t at = 0; at < table.rows.size(); at += characters_per_line)
    text += "\n\t" + c_quote(table.rows.substr(at, characters_per_line));
  return text + ";\n";
}

}  // namespace

std::string write_line_tables(Unit& unit, const std::vector<ir::LineTable>& tables) {
  if (tables.empty()) return {};
  std::string text = "#include \"abi/line_tables.h\"\n";
  std::string rows;
  for (size_t i = 0; i < tables.size(); i++) {
    text += define_parts(tables[i], i);
    rows += fmt::format("\t{{ {1}, {2}, {3}, line_blocks{0}, line_rows{0}, line_files{0} }},\n", i,
                        unit.anchor(*tables[i].anchor), c_number(tables[i].offset), tables[i].blocks.size() - 1);
  }
  return text + "static const struct stp_line_table line_tables[] = {\n" + rows + "};\n";
}

}  // namespace spile::emit
