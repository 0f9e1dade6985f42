#include "target/go_code.hpp"

#include <algorithm>

#include "elf/go_table.hpp"

namespace spile::target {
namespace {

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
  // Assembly that calls nothing may use the goroutine's register as it likes, and nothing moves its stack.
  const auto is_call = [&](const Branch& branch) {
    const bool is_tail_call = branch.kind == Branch::Kind::jump && !function.code.holds(branch.target.value_or(0));
    return is_tail_call || (branch.kind == Branch::Kind::call && !grows_stack(map, branch));
  };
  return std::any_of(function.code.branches.begin(), function.code.branches.end(), is_call) ||
         !map.instructions().may_lose_goroutine(map.file().bytes_at(function.code.start).substr(0, function.size));
}

std::optional<uint64_t> go_argument_bytes(const ElfFile& file, const SymbolTable& symbols, uint64_t function) {
  const std::optional<GoTable> table = GoTable::at(file, symbols.find("runtime.pclntab").value_or(Symbol()).address,
                                                   symbols.find("runtime.text").value_or(Symbol()).address);
  const std::optional<GoTable::Function> found = table ? table->function_containing(function) : std::nullopt;
  if (!found || found->start != function || found->argument_bytes < 0 || !table->is_from_go_1_18()) return std::nullopt;
  return found->argument_bytes;
}

}  // namespace spile::target
