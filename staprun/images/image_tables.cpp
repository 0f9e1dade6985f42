#include "staprun/images/image_tables.hpp"

#include <elfutils/libdw.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "abi/processor.h"
#include "elf/dwarf_lines.hpp"
#include "elf/go_table.hpp"
#include "staprun/images/unwind_table.hpp"
#include "staprun/load/control_channel.hpp"
#include STP_ARCH_FILE(unwind_rows.h)

namespace spile::staprun {
namespace {

using target::ElfFile;
using target::GoTable;
using target::Symbol;
using target::SymbolKind;

/// The tables go by offset in the file, which is what a mapping gives.
std::optional<stp_u32> place_of(const ElfFile& file, uint64_t address) {
  for (const target::Segment& segment : file.segments()) {
    if (segment.type != PT_LOAD || address - segment.address >= segment.file_size) continue;
    const uint64_t place = address - segment.address + segment.file_offset;
    if (place < UINT32_MAX) return static_cast<stp_u32>(place);
  }
  return std::nullopt;
}

stp_u32 add_text(std::string& text, std::string_view name) {
  const auto start = static_cast<stp_u32>(text.size());
  text.append(name).push_back('\0');
  return start;
}

bool is_same_rule(const stp_unwind_row& one, const stp_unwind_row& other) {
  return std::tie(one.rule, one.base, one.offset, one.fp_slot, one.second_slot, one.extra) ==
         std::tie(other.rule, other.base, other.offset, other.fp_slot, other.second_slot, other.extra);
}

/// Of the names for one address, the first is the one that a programmer would use: "read" before "__libc_read".
bool comes_before(const Symbol& one, const Symbol& other) {
  const auto rank = [](const Symbol& symbol) {
    return std::tuple(symbol.size == 0, !symbol.is_global, symbol.name.find_first_not_of('_'), symbol.name.size(),
                      symbol.name);
  };
  return one.address != other.address ? one.address < other.address : rank(one) < rank(other);
}

/// Assembly code often gives no size. Such a function runs to the next symbol, or to the end of its section.
uint64_t extent_of(const ElfFile& file, const Symbol& symbol, const Symbol* next) {
  if (symbol.size != 0 || symbol.kind != SymbolKind::function) return symbol.size;
  const target::Section* section = file.section_at(symbol.address);
  const uint64_t section_end = section ? section->address + section->size : symbol.address;
  return (next ? std::min(next->address, section_end) : section_end) - symbol.address;
}

void add_go_functions(const ElfFile& file, std::vector<Symbol>& symbols) {
  const std::optional<GoTable> table = GoTable::of(file);
  if (!table) return;
  for (const GoTable::Function& function : table->functions()) {
    if (!function.name.empty())
      symbols.push_back({function.name, function.start, function.end - function.start, SymbolKind::function});
  }
}

std::vector<stp_symbol_row> symbol_rows(const ElfFile& file, const ElfFile* debug_file, std::string& text) {
  std::vector<Symbol> symbols = file.symbols();
  if (debug_file) {
    const std::vector<Symbol> more = debug_file->symbols();
    symbols.insert(symbols.end(), more.begin(), more.end());
  }
  if (!file.section(".symtab") && !debug_file) add_go_functions(file, symbols);
  std::erase_if(symbols, [](const Symbol& symbol) {
    return symbol.kind == SymbolKind::label || symbol.kind == SymbolKind::thread_local_object;
  });
  std::sort(symbols.begin(), symbols.end(), comes_before);
  const auto same_address = [](const Symbol& one, const Symbol& other) { return one.address == other.address; };
  symbols.erase(std::unique(symbols.begin(), symbols.end(), same_address), symbols.end());

  std::vector<stp_symbol_row> rows;
  for (size_t i = 0; i < symbols.size(); i++) {
    const std::optional<stp_u32> place = place_of(file, symbols[i].address);
    const uint64_t size = extent_of(file, symbols[i], i + 1 < symbols.size() ? &symbols[i + 1] : nullptr);
    if (!place || size == 0 || size > UINT32_MAX) continue;
    rows.push_back({*place, static_cast<stp_u32>(size), add_text(text, target::demangled_name(symbols[i].name))});
  }
  return rows;
}

/// Adds rows of size 0 for the functions that only the unwind table knows. `text` starts with the file's path.
void add_unnamed_functions(const ElfFile& file, std::vector<stp_symbol_row>& rows, std::string& text) {
  // Of a dialect, extents need only the size of a word.
  const stp_frame_dialect dialect{.word_bytes = static_cast<stp_u8>(file.architecture().word_bytes)};
  std::vector<std::pair<uint64_t, uint64_t>> extents = function_extents(file.contents(".debug_frame"), 0, dialect);
  if (const target::Section* section = file.section(".eh_frame"))
    std::ranges::copy(function_extents(file.contents(*section), section->address, dialect),
                      std::back_inserter(extents));
  std::ranges::stable_sort(extents);
  const std::string path = text.substr(0, text.find('\0'));
  const auto no_name = static_cast<stp_u32>(path.size());
  const std::vector<stp_symbol_row> named = std::exchange(rows, {});
  auto next = named.begin();
  const auto append = [&](const stp_symbol_row& row) {
    if (!rows.empty() && rows.back().name == no_name && rows.back().place == row.place) rows.pop_back();
    rows.push_back(row);
  };
  for (const auto& [start, end] : extents) {
    const std::optional<stp_u32> place = place_of(file, start);
    if (!place || end <= start || end - start > UINT32_MAX - *place) continue;
    while (next != named.end() && next->place <= *place) append(*next++);
    if (!rows.empty() && *place < uint64_t{rows.back().place} + rows.back().size) continue;
    append({*place, 0, add_text(text, name_by_address(path, start))});
    append({std::min<stp_u32>(*place + (end - start), next != named.end() ? next->place : UINT32_MAX), 0, no_name});
  }
  std::for_each(next, named.end(), append);
}

std::vector<stp_line_row> go_line_rows(const ElfFile& file, std::string& text) {
  const std::optional<GoTable> table = GoTable::of(file);
  if (!table) return {};
  std::vector<stp_line_row> rows;
  std::unordered_map<const char*, stp_u32> file_names;
  for (const GoTable::Function& function : table->functions()) {
    const std::optional<stp_u32> place = place_of(file, function.start);
    if (!place) continue;
    const auto place_at = [&](uint64_t address) { return static_cast<stp_u32>(*place + (address - function.start)); };
    table->for_each_line(function, [&](uint64_t address, std::string_view source, uint32_t line) {
      const auto [known, is_new] = file_names.try_emplace(source.data());
      if (is_new) known->second = add_text(text, source);
      rows.push_back({place_at(address), line, known->second});
    });
    rows.push_back({place_at(function.end), 0, 0});
  }
  return rows;
}

/// Where a Go function has no frame, the frame pointer is still its caller's, and would skip that caller.
void add_go_code(const ElfFile& file, std::vector<UnwindRange>& ranges) {
  const std::optional<GoTable> table = GoTable::of(file);
  if (!table) return;
  for (const GoTable::Function& function : table->functions()) {
    // A signal's handler calls it, and makes its frame differently.
    const bool is_injected = function.name.starts_with("runtime.asyncPreempt");
    for (const auto& [start, end, depth] : table->stack_depths(function)) {
      const stp_unwind_row row = stp_row_of_go(depth, static_cast<stp_s32>(file.architecture().word_bytes));
      if (row.rule != STP_UNWIND_UNKNOWN && (depth == 0 || !is_injected)) ranges.push_back({start, end, row});
    }
  }
}

/// The linker's stubs, and the vDSO, on a processor where nothing describes them.
void add_glue(const ElfFile& file, std::vector<UnwindRange>& ranges) {
  const bool is_vdso = file.path() == "vdso";
  for (const char* name : {".plt", ".iplt", ".text"}) {
    const target::Section* section = file.section(name);
    if (!section || is_vdso != (section->name == ".text")) continue;
    const std::string_view code = file.contents(*section);
    for (size_t at = 0; at < code.size(); at += STP_INSTRUCTION_ALIGNMENT) {
      const stp_unwind_row row = (is_vdso ? stp_row_of_vdso : stp_row_of_stub)(code.data(), code.size(), at);
      if (row.rule != STP_UNWIND_UNKNOWN)
        ranges.push_back({section->address + at, section->address + at + STP_INSTRUCTION_ALIGNMENT, row});
    }
  }
}

std::vector<stp_line_row> line_rows(const ElfFile& file, Dwarf* dwarf, std::string& text) {
  std::vector<stp_line_row> rows;
  std::unordered_map<std::string_view, stp_u32> file_names;
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  while (dwarf && dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
    target::for_each_line(&root, [&](const target::LineRow& line) {
      // An end may lie just beyond its segment.
      const std::optional<stp_u32> place = place_of(file, line.address - (line.ends_sequence ? 1 : 0));
      if (!place) return;
      const auto [known, is_new] = file_names.try_emplace(line.file);
      if (is_new) known->second = add_text(text, line.file);
      rows.push_back(line.ends_sequence ? stp_line_row{*place + 1, 0, 0}
                                        : stp_line_row{*place, static_cast<stp_u32>(line.number), known->second});
    });
  }
  // The last row at a place counts, so the end of one sequence must come before the start of the next.
  std::stable_sort(rows.begin(), rows.end(), [](const stp_line_row& one, const stp_line_row& other) {
    return std::pair(one.place, one.line != 0) < std::pair(other.place, other.line != 0);
  });
  return rows;
}

template <typename Row>
std::string_view bytes_of_rows(const std::vector<Row>& rows) {
  return {reinterpret_cast<const char*>(rows.data()), rows.size() * sizeof(Row)};
}

}  // namespace

std::vector<stp_unwind_row> unwind_rows(const ElfFile& file) {
  const stp_frame_dialect* dialect = call_frames::dialect_of(file.architecture().elf_machine);
  if (!dialect) return {};
  std::vector<UnwindRange> ranges;
  if (const target::Section* section = file.section(".eh_frame"))
    ranges = reduce_call_frames(file.contents(*section), section->address, *dialect);
  // Go's leaves out the frame pointers, which lead further: across its switches of stack.
  if (!file.section(".go.buildinfo")) {
    const std::vector<UnwindRange> more = reduce_call_frames(file.contents(".debug_frame"), 0, *dialect);
    ranges.insert(ranges.end(), more.begin(), more.end());
  }
  add_go_code(file, ranges);
  if (STP_GLUE_LACKS_FRAME_INFORMATION) add_glue(file, ranges);
  // Merging suits the long sorted runs that a linker leaves.
  std::stable_sort(ranges.begin(), ranges.end(),
                   [](const UnwindRange& one, const UnwindRange& other) { return one.start < other.start; });
  std::vector<stp_unwind_row> rows;
  stp_u32 end = 0;
  for (UnwindRange& range : ranges) {
    const std::optional<stp_u32> place = place_of(file, range.start);
    if (!place || *place < end || range.end - range.start > UINT32_MAX - *place) continue;
    if (!rows.empty() && *place > end) rows.push_back({.place = end});
    range.row.place = *place;
    if (rows.empty() || !is_same_rule(rows.back(), range.row)) rows.push_back(range.row);
    end = *place + static_cast<stp_u32>(range.end - range.start);
  }
  if (!rows.empty()) rows.push_back({.place = end});
  return rows;
}

/// Its section headers are the last thing in it.
std::string own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (!header) return "";
  return {reinterpret_cast<const char*>(header), header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)};
}

TableNeeds needs_of(const target::ModuleFile& script) {
  const std::vector<std::string> parts = script.info("spile_tables");
  if (parts.empty()) return needs_of_natives(script.info("spile_native"));
  const auto has = [&](const char* part) { return std::ranges::find(parts, part) != parts.end(); };
  return {has("names"), has("unwinding"), has("symbols"), has("lines"), has("places"), has("running")};
}

TableNeeds needs_of_natives(const std::vector<std::string>& natives) {
  const auto calls_any = [&](std::initializer_list<std::string_view> names) {
    return std::find_first_of(natives.begin(), natives.end(), names.begin(), names.end()) != natives.end();
  };
  const bool prints_lines = calls_any({"__print_own_stack_lines", "__print_user_stack_lines"});
  const bool prints_stack = prints_lines || calls_any({"__print_own_stack", "__print_user_stack",
                                                       "print_ubacktrace_brief", "sprint_ubacktrace"});
  TableNeeds needs{.unwinding = prints_stack || calls_any({"ucallers", "__user_stack_address"}),
                   .symbols = prints_stack || calls_any({"usymname", "usymdata", "print_usyms", "sprint_usyms"}),
                   .lines = prints_lines || calls_any({"__user_source"})};
  needs.names = needs.unwinding || needs.symbols || needs.lines || calls_any({"umodname"});
  return needs;
}

std::string name_by_address(std::string_view path, uint64_t address) {
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  return fmt::format("{}+{:#x}", path.substr(path.rfind('/') + 1), address);
}

void ImageTables::add(const ElfFile& file, const TableNeeds& needs, const target::DebugFetcher& fetch) {
  build_id = file.build_id();
  text_delta = file.text_delta();
  if (needs.unwinding) unwind = unwind_rows(file);
  const bool lacks_something = (needs.symbols && !file.section(".symtab")) || (needs.lines && !file.has_dwarf());
  const std::unique_ptr<ElfFile> debug_file = lacks_something ? target::find_debug_file(file, "", fetch) : nullptr;
  if (needs.symbols) {
    symbols = symbol_rows(file, debug_file.get(), text);
    add_unnamed_functions(file, symbols, text);
  }
  if (needs.lines) lines = line_rows(file, debug_file ? debug_file->dwarf() : file.dwarf(), text);
  if (needs.lines && lines.empty()) lines = go_line_rows(file, text);
}

std::string ImageTables::encode(int descriptor) const {
  const stp_tables_message counts{descriptor, static_cast<stp_u32>(unwind.size()), static_cast<stp_u32>(symbols.size()),
                                  static_cast<stp_u32>(lines.size()), static_cast<stp_u32>(text.size())};
  return std::string(bytes_of(counts))
      .append(bytes_of_rows(unwind))
      .append(bytes_of_rows(symbols))
      .append(bytes_of_rows(lines))
      .append(text);
}

}  // namespace spile::staprun
