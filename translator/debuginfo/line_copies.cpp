// Finds the copies of a source line. Several statements can have one line and column, as those of a macro do, so a
// statement starts a copy only if control can reach it from another line.
#include <algorithm>
#include <map>
#include <set>

#include "debuginfo/dwarf_code.hpp"
#include "debuginfo/dwarf_entry.hpp"
#include "target/machine_code.hpp"

namespace spile::debuginfo {
namespace {

using target::Branch;

/// A function's statements and branches, in the order in which they lie.
class Flow {
 public:
  Flow(const DwarfInfo& info, const Instance& outer, const std::vector<Statement>& statements) {
    for (const AddressRange& range : info.entry(outer.entry).ranges()) {
      const std::string_view bytes = info.code().bytes_at(range.start).substr(0, range.end - range.start);
      const std::optional<target::MachineCode> code =
          target::instruction_set_of(info.code().architecture()).decode_whole(bytes, range.start);
      is_known_ = is_known_ && code && !bytes.empty();
      steps_[{range.start, Order::start, 0}] = {.kind = Kind::dead_end};
      if (code) std::for_each(code->branches.begin(), code->branches.end(), [&](const Branch& branch) { add(branch); });
    }
    for (const Statement& statement : statements)
      steps_[position_of(statement)] = {.kind = Kind::statement, .line = statement.line};
  }

  bool is_known() const { return is_known_; }

  /// Whether some way leads to it on which the last statement was of another line.
  bool is_entered_anew(const Statement& statement) const {
    std::vector<Position> pending{position_of(statement)};
    std::set<Position> seen;
    while (!pending.empty()) {
      const Position from = pending.back();
      pending.pop_back();
      if (seen.insert(from).second && meets_other_line(from, statement.line, pending)) return true;
    }
    return false;
  }

  /// Whether no branch or call lies between it and an earlier statement of its line.
  bool continues_line(const Statement& statement) const {
    auto step = std::make_reverse_iterator(steps_.lower_bound(position_of(statement)));
    for (; step != steps_.rend() && step->second.kind == Kind::statement; ++step) {
      if (step->second.line == statement.line) return true;
    }
    return false;
  }

 private:
  /// At one address.
  enum class Order { start, label, statement, instruction };
  using Position = std::tuple<uint64_t, Order, uint32_t>;
  enum class Kind { label, statement, branch, dead_end };

  struct Step {
    Kind kind = Kind::label;
    uint32_t line = 0;
    std::vector<Position> sources;
  };

  static Position position_of(const Statement& statement) {
    return {statement.address, Order::statement, statement.view};
  }

  void add(const Branch& branch) {
    const Position position{branch.address, Order::instruction, 0};
    const bool goes_on =
        branch.is_conditional || branch.kind == Branch::Kind::call || branch.kind == Branch::Kind::stack_load;
    steps_[position].kind = goes_on ? Kind::branch : Kind::dead_end;
    if (branch.kind == Branch::Kind::jump && branch.target)
      steps_[{*branch.target, Order::label, 0}].sources.push_back(position);
  }

  /// Walks back through straight code, and leaves the jumps that lead into it in `pending`.
  bool meets_other_line(const Position& from, uint32_t line, std::vector<Position>& pending) const {
    bool has_way_in = false;
    for (auto at = std::make_reverse_iterator(steps_.lower_bound(from)); at != steps_.rend(); ++at) {
      const Step& step = at->second;
      if (step.kind == Kind::statement) return step.line != line;
      if (step.kind == Kind::dead_end) break;
      has_way_in = has_way_in || step.kind == Kind::label;
      pending.insert(pending.end(), step.sources.begin(), step.sources.end());
    }
    // Then it is the entry, or a jump table leads here.
    return !has_way_in;
  }

  std::map<Position, Step> steps_;
  bool is_known_ = true;
};

}  // namespace

std::vector<Statement> with_copies(const DwarfInfo& info, const Instance& instance,
                                   const std::vector<Statement>& firsts) {
  const DwarfIndex& index = info.index();
  const Instance* outer = index.instance_containing(instance.address);
  if (firsts.empty() || !outer || !index.unit_of(instance).is_optimised) return firsts;
  std::map<uint32_t, Statement> wanted;
  for (const Statement& first : firsts) {
    // A function is entered once, though its cold part may repeat the opening line.
    if (instance.is_inlined() || first.address != instance.address || first.view > 0) wanted.emplace(first.line, first);
  }
  std::vector<Statement> statements = all_statements(info, instance);
  std::vector<Statement> candidates;
  std::copy_if(statements.begin(), statements.end(), std::back_inserter(candidates), [&](const Statement& statement) {
    const auto first = wanted.find(statement.line);
    return first != wanted.end() && first->second.column == statement.column &&
           first->second.address != statement.address;
  });
  if (candidates.empty()) return firsts;

  for (Statement around : instance.is_inlined() ? all_statements(info, *outer) : std::vector<Statement>()) {
    around.line = 0;
    statements.insert(statements.begin(), around);
  }
  const Flow flow(info, *outer, statements);
  std::vector<Statement> found = firsts;
  for (const Statement& candidate : candidates) {
    // clang marks a statement wherever the line changes, also where it only interleaves two lines' instructions.
    const bool is_interleaved = index.unit_of(instance).is_from_clang && flow.continues_line(candidate);
    if (flow.is_known() && !is_interleaved && flow.is_entered_anew(candidate)) found.push_back(candidate);
  }
  return found;
}

}  // namespace spile::debuginfo
