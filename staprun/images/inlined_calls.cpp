#include "staprun/images/inlined_calls.hpp"

#include <dwarf.h>

#include <algorithm>

#include "elf/symbol_table.hpp"

namespace spile::staprun {
namespace {

constexpr int deepest_nesting = 256;
/// Entries may share a list of ranges, so the file's size does not bound their number.
constexpr size_t most_ranges = size_t{1} << 24;

std::string name_of(Dwarf_Die* call) {
  for (const int kind : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    Dwarf_Attribute attribute;
    const char* name = dwarf_formstring(dwarf_attr_integrate(call, kind, &attribute));
    // In C a linkage name is an alias for the assembler, such as __GI_read.
    if (std::string plain = target::demangled_name(name ? name : ""); name && (kind == DW_AT_name || plain != name))
      return plain;
  }
  return {};
}

SourcePlace line_at(Dwarf_Die* root, uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(root, address);
  const char* file = row ? dwarf_linesrc(row, nullptr, nullptr) : nullptr;
  int line = 0;
  if (!file || dwarf_lineno(row, &line) != 0) return {};
  return {"", file, static_cast<uint32_t>(line)};
}

SourcePlace site_of(Dwarf_Die* root, Dwarf_Die* call) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) != 0 ||
      dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(root, &files, nullptr) != 0)
    return {};
  const char* file = dwarf_filesrc(files, number, nullptr, nullptr);
  return {"", file ? file : "", static_cast<uint32_t>(line)};
}

}  // namespace

// Not by .debug_aranges, which clang leaves out.
InlinedCalls::InlinedCalls(Dwarf* dwarf, bool has_entries) : has_entries_(has_entries) {
  Dwarf_CU* unit = nullptr;
  Dwarf_Die root;
  uint8_t type = 0;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, &type, &root, nullptr) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    add_ranges(&root, roots_.size(), root_ranges_);
    roots_.push_back(root);
  }
  std::ranges::sort(root_ranges_, {}, &Range::start);
}

const InlinedCalls::Range* InlinedCalls::find(const std::vector<Range>& sorted, uint64_t address) {
  const auto after = std::ranges::upper_bound(sorted, address, {}, &Range::start);
  return after != sorted.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

void InlinedCalls::add_ranges(Dwarf_Die* entry, size_t owner, std::vector<Range>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; range_count_ < most_ranges && (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
    range_count_++;
    // Code that the linker dropped is at 0.
    if (start != 0 && start < end) ranges.push_back({start, end, owner});
  }
}

void InlinedCalls::read_children(Dwarf_Die* parent, Unit& unit, size_t function, size_t caller, int depth) {
  Dwarf_Die entry;
  if (depth > deepest_nesting || dwarf_child(parent, &entry) != 0) return;
  do {
    // A damaged link to a sibling could have entries read again and again.
    if (dwarf_dieoffset(&entry) <= unit.last_entry) return;
    unit.last_entry = dwarf_dieoffset(&entry);
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) {
      const size_t known = unit.functions.size();
      add_ranges(&entry, unit.call_ranges.size(), unit.functions);
      const bool has_code = unit.functions.size() > known;
      if (has_code) unit.call_ranges.emplace_back();
      read_children(&entry, unit, has_code ? unit.call_ranges.size() - 1 : none, none, depth + 1);
    } else if (tag == DW_TAG_inlined_subroutine && function != none) {
      add_ranges(&entry, unit.calls.size(), unit.call_ranges[function]);
      unit.calls.push_back({entry, caller});
      read_children(&entry, unit, function, unit.calls.size() - 1, depth + 1);
    } else {
      read_children(&entry, unit, function, caller, depth + 1);
    }
  } while (dwarf_siblingof(&entry, &entry) == 0);
}

InlinedCalls::Unit& InlinedCalls::unit_of(size_t root) {
  const auto [entry, is_new] = units_.try_emplace(root);
  if (is_new && has_entries_) {
    read_children(&roots_[root], entry->second, none, none, 0);
    std::ranges::sort(entry->second.functions, {}, &Range::start);
  }
  return entry->second;
}

std::vector<SourcePlace> InlinedCalls::places_at(uint64_t address, bool wants_lines) {
  const Range* in_root = find(root_ranges_, address);
  if (!in_root) return {SourcePlace()};
  Dwarf_Die* root = &roots_[in_root->owner];
  Unit& unit = unit_of(in_root->owner);
  size_t call = none;
  if (const Range* function = find(unit.functions, address)) {
    for (const Range& range : unit.call_ranges[function->owner]) {
      if (range.start <= address && address < range.end) call = range.owner;
    }
  }
  std::vector<SourcePlace> places{wants_lines ? line_at(root, address) : SourcePlace()};
  for (; call != none; call = unit.calls[call].caller) {
    places.back().function = name_of(&unit.calls[call].entry);
    if (places.back().function.empty()) places.pop_back();
    places.push_back(wants_lines ? site_of(root, &unit.calls[call].entry) : SourcePlace());
  }
  return places;
}

}  // namespace spile::staprun
