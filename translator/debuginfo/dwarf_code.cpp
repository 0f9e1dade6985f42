#include "debuginfo/dwarf_code.hpp"

#include <algorithm>
#include <map>

#include "debuginfo/dwarf_calls.hpp"
#include "debuginfo/dwarf_location.hpp"

namespace spile::debuginfo {
namespace {

struct Row {
  uint64_t address = 0;
  int line = 0;
  const char* file = nullptr;
  uint32_t view = 0;
  int column = 0;
  bool is_statement = false;
  bool ends_prologue = false;
};

uint64_t address_of_row(Dwarf_Lines* table, size_t index) {
  Dwarf_Addr address = 0;
  dwarf_lineaddr(dwarf_onesrcline(table, index), &address);
  return address;
}

void add_rows(Dwarf_Lines* table, size_t count, const AddressRange& range, std::vector<Row>& rows) {
  size_t first = 0;
  for (size_t last = count; first < last;) {
    const size_t middle = (first + last) / 2;
    if (address_of_row(table, middle) < range.start) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  for (size_t i = first; i < count && address_of_row(table, i) < range.end; i++) {
    Dwarf_Line* line = dwarf_onesrcline(table, i);
    Row row{address_of_row(table, i), 0, dwarf_linesrc(line, nullptr, nullptr)};
    bool is_past_the_end = false;
    dwarf_lineendsequence(line, &is_past_the_end);
    dwarf_lineno(line, &row.line);
    dwarf_linecol(line, &row.column);
    dwarf_linebeginstatement(line, &row.is_statement);
    dwarf_lineprologueend(line, &row.ends_prologue);
    if (!rows.empty() && rows.back().address == row.address) row.view = rows.back().view + 1;
    if (!is_past_the_end && row.file) rows.push_back(row);
  }
}

/// In order of address.
std::vector<Row> rows_of(const Entry& function, uint64_t entry_address) {
  Dwarf_Lines* table = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(function.unit().die(), &table, &count) != 0) return {};
  std::vector<AddressRange> ranges = function.ranges();
  // An inlined function may begin with statements that take no instruction.
  if (!function.holds(entry_address)) ranges.push_back({entry_address, entry_address + 1});
  std::sort(ranges.begin(), ranges.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  std::vector<Row> rows;
  for (const AddressRange& range : ranges) add_rows(table, count, range, rows);
  return rows;
}

bool keeps_parameters_in_frame(const Entry& function, uint64_t address, const target::Abi& abi) {
  bool has_one = false;
  for (const Entry& parameter : function.children()) {
    if (parameter.tag() != DW_TAG_formal_parameter) continue;
    const std::optional<Dwarf_Attribute> location = parameter.own_attribute(DW_AT_location);
    const std::optional<Expression> expression = location ? expression_at(*location, address) : std::nullopt;
    // An object that is passed by its address has a list, which is true wherever it applies.
    if (has_location_list(parameter)) continue;
    if (!expression || !is_in_frame(expression->ops[0], abi)) return false;
    has_one = true;
  }
  return has_one;
}

void add_labels(const Entry& scope, int depth, std::vector<Label>& labels) {
  for (const Entry& entry : scope.children()) {
    if (entry.tag() == DW_TAG_lexical_block && depth < max_entry_depth) add_labels(entry, depth + 1, labels);
    const std::optional<uint64_t> address = entry.tag() == DW_TAG_label ? entry.address(DW_AT_low_pc) : std::nullopt;
    if (address)
      labels.push_back({entry.name(), static_cast<uint32_t>(entry.number(DW_AT_decl_line).value_or(0)), *address});
  }
}

const Instance* inlined_instance(const DwarfInfo& info, const Entry& inlined, uint32_t unit) {
  const DwarfIndex& index = info.index();
  const uint64_t offset = dwarf_dieoffset(inlined.die()) - index.units[unit].offset;
  for (const DwarfIndex::Function& function : index.functions_starting_with(inlined.name())) {
    for (const Instance& instance : index.instances_of(function)) {
      if (instance.entry.unit == unit && instance.entry.offset == offset) return &instance;
    }
  }
  return nullptr;
}

std::optional<uint64_t> address_of_callee(const DwarfInfo& info, const Entry& callee, uint32_t unit) {
  if (const std::optional<uint64_t> address = callee.entry_address()) {
    const Instance* instance = info.index().instance_containing(*address);
    return instance && *address - instance->address <= info.binary().abi().most_undescribed_bytes ? instance->address
                                                                                                  : address;
  }
  std::optional<uint64_t> found;
  for (const target::Symbol& symbol : info.binary().symbols().named(symbol_name_of(callee))) {
    if (symbol.kind != target::SymbolKind::function) continue;
    const Instance* instance = info.index().instance_containing(symbol.address);
    if (instance && instance->entry.unit == unit) return symbol.address;
    if (!found || symbol.is_global) found = symbol.address;
  }
  return found;
}

}  // namespace

SourceLine first_line_of(const Entry& function) {
  const uint64_t address = function.entry_address().value_or(0);
  const uint64_t view = function.number(DW_AT_GNU_entry_view).value_or(0);
  for (const Row& row : rows_of(function, address)) {
    if (row.address == address && row.view >= view) return {row.file, static_cast<uint32_t>(row.line)};
  }
  return {};
}

std::vector<Statement> all_statements(const DwarfInfo& info, const Instance& instance) {
  const DwarfIndex::Function& function = info.index().function_of(instance);
  const Entry entry = info.entry(instance.entry);
  std::map<const char*, bool> own_files;
  std::vector<Statement> statements;
  for (const Row& row : rows_of(entry, instance.address)) {
    const auto line = static_cast<uint32_t>(row.line);
    if (!row.is_statement || line < function.line || line >= function.line_limit) continue;
    const auto [is_own, is_new] = own_files.try_emplace(row.file);
    if (is_new) is_own->second = source_path(entry.unit(), row.file) == info.index().text(function.file);
    if (is_own->second) statements.push_back({line, row.address, row.view, static_cast<uint32_t>(row.column)});
  }
  return statements;
}

std::vector<Statement> first_statements(const DwarfInfo& info, const Instance& instance) {
  const uint64_t start = info.entry({instance.entry.unit, instance.outer_offset}).entry_address().value_or(0);
  const uint64_t body = address_after_prologue(info, instance);
  std::map<uint32_t, Statement> first;
  for (Statement statement : all_statements(info, instance)) {
    if (statement.address >= instance.address) statement.address = std::max(statement.address, body);
    Statement& known = first.try_emplace(statement.line, statement).first->second;
    // Counting from the start puts a cold part last, wherever it lies.
    if (statement.address - start < known.address - start) known = statement;
  }
  std::vector<Statement> statements;
  statements.reserve(first.size());
  for (const auto& [line, statement] : first) statements.push_back(statement);
  return statements;
}

bool starts_instruction(const DwarfInfo& info, const Instance& instance, uint64_t address) {
  const std::vector<Row> rows = rows_of(info.entry(instance.entry), instance.address);
  return std::any_of(rows.begin(), rows.end(), [&](const Row& row) { return row.address == address; });
}

uint64_t address_after_prologue(const DwarfInfo& info, const Instance& instance) {
  if (instance.is_inlined() || info.index().unit_of(instance).is_optimised) return instance.address;
  const Entry function = info.entry(instance.entry);
  const std::vector<AddressRange> ranges = function.ranges();
  const target::Abi& abi = info.binary().abi();
  if (ranges.size() != 1 || !keeps_parameters_in_frame(function, ranges[0].start, abi)) return instance.address;
  const std::vector<Row> rows = rows_of(function, instance.address);
  auto body = std::find_if(rows.begin(), rows.end(), [](const Row& row) { return row.ends_prologue; });
  if (body == rows.end())
    body = std::find_if(rows.begin(), rows.end(), [&](const Row& row) { return row.address > ranges[0].start; });
  if (body == rows.end() ||
      abi.may_jump_to_start(info.code().bytes_at(body->address).substr(0, ranges[0].end - body->address))) {
    return instance.address;
  }
  return body->address;
}

const Instance& innermost_at(const DwarfInfo& info, const Instance& outer, uint64_t address) {
  const Instance* innermost = &outer;
  for (const Call& call : calls_in(info.entry(outer.entry))) {
    const Instance* inlined =
        call.is_inlined && call.site.holds(address) ? inlined_instance(info, call.site, outer.entry.unit) : nullptr;
    if (inlined) innermost = inlined;
  }
  return *innermost;
}

std::vector<Label> labels_of(const DwarfInfo& info, const Instance& instance) {
  std::vector<Label> labels;
  add_labels(info.entry(instance.entry), 0, labels);
  return labels;
}

std::vector<Callee> callees_of(const DwarfInfo& info, const Instance& instance) {
  std::vector<Callee> callees;
  for (const Call& call : calls_in(info.entry(instance.entry))) {
    if (call.is_nested || !call.callee) continue;
    if (call.is_inlined) {
      const Instance* inlined = inlined_instance(info, call.site, instance.entry.unit);
      if (inlined && !inlined->is_tail) callees.push_back({inlined->address, inlined, 0, false});
    } else if (const std::optional<uint64_t> address = address_of_callee(info, *call.callee, instance.entry.unit)) {
      const Instance* called = info.index().instance_containing(*address);
      callees.push_back({*address, called && called->address == *address ? called : nullptr,
                         call.return_address.value_or(0), call.is_tail_call});
    }
  }
  return callees;
}

}  // namespace spile::debuginfo
