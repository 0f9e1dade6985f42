#include "debuginfo/line_table.hpp"

#include <algorithm>
#include <map>

#include "abi/line_tables.h"
#include "base/cache.hpp"
#include "base/text.hpp"
#include "debuginfo/dwarf_entry.hpp"
#include "elf/dwarf_lines.hpp"
#include "elf/flat_table.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {
namespace {

struct Row {
  uint32_t place = 0;
  uint32_t line = 0;
  uint32_t file = 0;
};

class RowReader {
 public:
  RowReader(uint64_t start, uint64_t end) : start_(start), end_(end) {}

  void read_unit(const Entry& unit) {
    std::map<const char*, uint32_t> unit_files;
    target::for_each_line(unit.die(), [&](const target::LineRow& line) {
      if (line.address < start_ || line.address > end_ || (line.address == end_ && !line.ends_sequence)) return;
      const auto [file, is_new] = unit_files.try_emplace(line.file);
      if (is_new) file->second = index_of(source_path(unit, line.file));
      rows.push_back(
          {static_cast<uint32_t>(line.address - start_), line.ends_sequence ? 0U : line.number, file->second});
    });
  }

  std::vector<Row> rows;
  std::string files;

 private:
  uint32_t index_of(const std::string& path) {
    const auto [known, is_new] = indices_.try_emplace(path, indices_.size());
    if (is_new) files.append(path.empty() ? "?" : path).push_back('\0');
    return known->second;
  }

  uint64_t start_, end_;
  std::map<std::string, uint32_t> indices_;
};

/// The bytes before a function's DWARF starts would otherwise have the last line of the function before it.
void add_function_starts(const target::ElfFile& file, uint64_t start, std::vector<Row>& rows) {
  const uint64_t most_bytes = target::abi_of(file.architecture()).most_undescribed_bytes;
  if (most_bytes == 0) return;
  std::vector<Row> lines;
  std::ranges::copy_if(rows, std::back_inserter(lines), [](const Row& row) { return row.line != 0; });
  std::ranges::stable_sort(lines, {}, &Row::place);
  for (const target::Symbol& symbol : file.symbols()) {
    if (symbol.kind != target::SymbolKind::function || symbol.address < start) continue;
    const uint64_t place = symbol.address - start;
    const auto first = std::ranges::lower_bound(lines, place, {}, &Row::place);
    if (first != lines.end() && first->place > place && first->place - place < std::min(most_bytes + 1, symbol.size))
      rows.push_back({static_cast<uint32_t>(place), first->line, first->file});
  }
}

/// Keeps the last row at each place, if it changes anything. A sequence ends before the next one starts.
std::vector<Row> changes_among(std::vector<Row> rows) {
  std::stable_sort(rows.begin(), rows.end(), [](const Row& one, const Row& other) {
    return std::pair(one.place, one.line != 0) < std::pair(other.place, other.line != 0);
  });
  std::vector<Row> changes;
  for (size_t i = 0; i < rows.size(); i++) {
    if (i + 1 < rows.size() && rows[i + 1].place == rows[i].place) continue;
    if (changes.empty() || changes.back().line != rows[i].line || changes.back().file != rows[i].file)
      changes.push_back(rows[i]);
  }
  return changes;
}

void add_number(std::string& text, uint64_t number) {
  for (; number >= STP_LINE_DIGIT_BASE; number /= STP_LINE_DIGIT_BASE)
    text.push_back(static_cast<char>(STP_LINE_DIGIT_ZERO + STP_LINE_DIGIT_BASE + number % STP_LINE_DIGIT_BASE));
  text.push_back(static_cast<char>(STP_LINE_DIGIT_ZERO + number));
}

void add_row(std::string& text, const Row& before, const Row& row) {
  const bool changes_file = row.file != before.file;
  add_number(text, uint64_t{row.place - before.place} * 2 + (changes_file ? 1 : 0));
  if (changes_file) add_number(text, row.file);
  const int64_t step = int64_t{row.line} - before.line;
  add_number(text, std::abs(step) * 2 + (step < 0 ? 1 : 0));
}

}  // namespace

std::string build_line_table(const target::ElfFile& file, uint64_t start, uint64_t end) {
  RowReader reader(start, end);
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf_get_units(file.dwarf(), unit, &unit, nullptr, nullptr, &root, nullptr) == 0)
    reader.read_unit(Entry(root));
  add_function_starts(file, start, reader.rows);
  const std::vector<Row> rows = changes_among(std::move(reader.rows));

  std::string text;
  std::vector<uint32_t> blocks{0};
  Row last;
  for (auto row = rows.begin(); row != rows.end(); blocks.push_back(static_cast<uint32_t>(text.size()))) {
    const auto block_start = static_cast<uint32_t>((blocks.size() - 1) * STP_LINE_BLOCK_BYTES);
    last.place = block_start;
    add_row(text, {.place = block_start}, last);
    for (; row != rows.end() && row->place - block_start < STP_LINE_BLOCK_BYTES; last = *row++)
      add_row(text, last, *row);
  }
  return pack({target::bytes_of(blocks), text, reader.files});
}

ir::LineTable read_line_table(std::string_view bytes) {
  const std::vector<std::string_view> parts = unpack(bytes);
  const std::span<const uint32_t> blocks = target::records_in<uint32_t>(parts.at(0));
  return {.blocks = {blocks.begin(), blocks.end()},
          .rows = std::string(parts.at(1)),
          .files = split(parts.at(2), std::string_view("\0", 1))};
}

}  // namespace spile::debuginfo
