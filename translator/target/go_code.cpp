#include "target/go_code.hpp"

#include <algorithm>

#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

/// The start of runtime.pclntab.
struct TableHeader {
  uint32_t magic;
  uint32_t machine;
  uint64_t function_count;
  uint64_t file_count;
  uint64_t text_start;
  uint64_t names_offset, units_offset, files_offset, values_offset;
  uint64_t functions_offset;
};

struct FunctionRow {
  uint32_t address;  ///< From runtime.text.
  uint32_t record_offset;
};

struct FunctionRecord {
  uint32_t address;
  int32_t name;
  int32_t argument_bytes;
};

constexpr uint32_t magic_of_go_1_18 = 0xfffffff0;
constexpr uint32_t magic_of_go_1_20 = 0xfffffff1;

bool grows_stack(const CodeMap& map, const Branch& branch) {
  return branch.kind == Branch::Kind::call && branch.target &&
         map.symbols().function_containing(*branch.target).value_or(Symbol()).name.starts_with("runtime.morestack");
}

std::vector<Branch>::const_iterator first_branch_from(const CodePart& function, uint64_t address) {
  return std::partition_point(function.code.branches.begin(), function.code.branches.end(),
                              [&](const Branch& branch) { return branch.address < address; });
}

}  // namespace

uint64_t after_stack_check(const CodeMap& map, const CodePart& function) {
  uint64_t address = function.code.start;
  if (function.language == Language::other) return address;
  for (const Branch& branch : function.code.branches) {
    const auto there = first_branch_from(function, branch.target.value_or(0));
    if (!branch.is_conditional || there == function.code.branches.end() || !grows_stack(map, *there)) break;
    address = branch.next;
  }
  return address;
}

bool restarts_after_growing_stack(const CodeMap& map, const CodePart& function, const Branch& jump) {
  const auto at = first_branch_from(function, jump.address);
  return function.language != Language::other && at != function.code.branches.begin() &&
         grows_stack(map, *std::prev(at));
}

bool runs_in_goroutine(const CodeMap& map, const CodePart& function) {
  if (function.language != Language::go_assembly) return function.language == Language::go;
  // Assembly that calls nothing may use r14 as it likes, and nothing moves its stack.
  const auto is_call = [&](const Branch& branch) {
    const bool is_tail_call = branch.kind == Branch::Kind::jump && !function.code.holds(branch.target.value_or(0));
    return is_tail_call || (branch.kind == Branch::Kind::call && !grows_stack(map, branch));
  };
  return std::any_of(function.code.branches.begin(), function.code.branches.end(), is_call) ||
         !writes_register(map.file().bytes_at(function.code.start).substr(0, function.size), STP_R14);
}

std::optional<uint64_t> go_argument_bytes(const ElfFile& file, const SymbolTable& symbols, uint64_t function) {
  const std::string_view table = file.bytes_at(symbols.find("runtime.pclntab").value_or(Symbol()).address);
  const std::optional<TableHeader> header = record_at<TableHeader>(table, 0);
  if (!header || (header->magic != magic_of_go_1_18 && header->magic != magic_of_go_1_20) ||
      header->functions_offset > table.size())
    return std::nullopt;
  const std::string_view functions = table.substr(header->functions_offset);
  const auto row_at = [&](uint64_t index) {
    return record_at<FunctionRow>(functions, index * sizeof(FunctionRow)).value_or(FunctionRow{UINT32_MAX, 0});
  };
  const uint64_t wanted = function - symbols.find("runtime.text").value_or(Symbol()).address;
  uint64_t first = 0;
  for (uint64_t last = std::min<uint64_t>(header->function_count, functions.size()); first < last;) {
    const uint64_t middle = (first + last) / 2;
    if (row_at(middle).address < wanted) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  const std::optional<FunctionRecord> record = record_at<FunctionRecord>(functions, row_at(first).record_offset);
  if (!record || record->address != wanted || record->argument_bytes < 0) return std::nullopt;
  return record->argument_bytes;
}

}  // namespace spile::target
