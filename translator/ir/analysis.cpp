#include "ir/analysis.hpp"

#include <algorithm>
#include <unordered_set>

#include "ir/format.hpp"
#include "ir/whole_arrays.hpp"

namespace spile::ir {
namespace {

void visit_accesses(const Node& node, bool value_is_used, const AccessVisitor& visit);

void visit_target(const Node& target, bool reads, const AccessVisitor& visit) {
  if (target.op == Op::unresolved) return;
  visit({target.op != Op::local, target.index(), reads, true, false, target.where});
  for (const Node& key : target.operands) visit_accesses(key, true, visit);
}

void visit_accesses(const Node& node, bool value_is_used, const AccessVisitor& visit) {
  const bool is_global = node.op == Op::global || node.op == Op::element || node.op == Op::contains;
  if (is_global || node.op == Op::local) visit({is_global, node.index(), true, false, false, node.where});
  if (node.op == Op::each_element) {
    visit({true, node.index(), true, false, node.get<Loop>().column != Loop::unsorted, node.where});
  }
  for (size_t i = 0; i < node.operands.size(); i++) {
    const Node& operand = node.operands[i];
    if (i == 0 && is_assignment(node.op)) {
      visit_target(operand, value_is_used && (node.op == Op::update || node.op == Op::post_step), visit);
    } else if ((node.op == Op::each_bucket && i == 3) || (node.op == Op::attempt && i == 2)) {
      visit_target(operand, false, visit);
    } else if (node.op == Op::each_element && i == 3) {
      for (const Node& variable : operand.operands) visit_target(variable, false, visit);
    } else if (node.op == Op::each_element && i == 2) {
      for (const Node& key : operand.operands) visit_accesses(key, true, visit);
    } else {
      visit_accesses(operand, !is_statement_operand(node, i), visit);
    }
  }
}

void note_access(Summary& summary, const Access& access) {
  summary.uses_globals = summary.uses_globals || access.is_global;
  summary.writes_globals = summary.writes_globals || (access.is_global && access.writes);
}

void note_use(GlobalUses& uses, const Access& access) {
  if (access.is_global) uses[access.index].merge({access.writes, access.sorts, access.where});
}

}  // namespace

void GlobalUse::merge(const GlobalUse& other) {
  if (other.writes && !writes) first_write = other.first_write;
  writes = writes || other.writes;
  sorts = sorts || other.sorts;
}

bool is_assignment(Op op) {
  return op == Op::assign || op == Op::update || op == Op::post_step || op == Op::sample || op == Op::erase;
}

bool is_statement_operand(const Node& node, size_t operand) {
  switch (node.op) {
    case Op::block: return true;
    case Op::branch:
    case Op::loop: return operand > 0;
    case Op::each_element:
    case Op::each_bucket: return operand == 0;
    case Op::attempt: return operand < 2;
    default: return false;
  }
}

void for_each_access(const Node& statement, const AccessVisitor& visit) {
  visit_accesses(statement, false, visit);
}

void for_each_access(const Routine& routine, const AccessVisitor& visit) {
  for_each_access(routine.entry_body, visit);
  for_each_access(routine.body, visit);
  for (const size_t global : routine.embedded.globals_read) visit({true, global, true, false, false, routine.where});
  for (const size_t global : routine.embedded.globals_written) visit({true, global, true, true, false, routine.where});
}

Effects own_effects(const Node& node) {
  const auto divides_unsafely = [&] {
    return is_division(node.binary_operator()) && (node.operands[1].op != Op::number || node.operands[1].number == 0);
  };
  switch (node.op) {
    case Op::native:
    case Op::primitive: return operation_of(node)->effects;
    case Op::anchor: return may_fail | needs_kernel;
    case Op::bucket: return may_fail;
    case Op::statistic: return node.number > static_cast<int64_t>(Statistic::sum) ? may_fail : pure;
    case Op::histogram: return may_fail | (node.number != 0 ? pure : acts);
    case Op::format: return (node.get<Format>().reads_memory() ? may_fail : pure) | (node.number != 0 ? pure : acts);
    case Op::match:  // It sets what matched() gives.
    case Op::metric:
    case Op::set_condition: return acts;
    case Op::binary: return divides_unsafely() ? may_fail : pure;
    case Op::update: return divides_unsafely() || node.operands[0].op == Op::element ? may_fail : pure;
    case Op::assign:
    case Op::post_step:
    case Op::sample: return node.operands[0].op == Op::element ? may_fail : pure;
    case Op::each_element: return may_fail | (prints_elements(node) ? acts : pure);
    case Op::loop:
    case Op::each_bucket:
    case Op::decline: return may_fail;
    default: return pure;
  }
}

Needs needs_of(const Program& program) {
  Needs needs = 0;
  for (const Routine& routine : program.routines) {
    if (routine.is_used)
      walk_routine(routine, [&](const Node& node) { needs |= node.op == Op::native ? node.get<Native>().needs : 0; });
  }
  return needs;
}

void Summary::merge(const Summary& other) {
  effects |= other.effects;
  uses_globals = uses_globals || other.uses_globals;
  writes_globals = writes_globals || other.writes_globals;
}

CallGraph::CallGraph(const Program& program)
    : program_(program), component_of_(program.routines.size(), unreached), summaries_(program.routines.size()) {
  for (const Routine& routine : program.routines) {
    std::vector<size_t>& callees = callees_.emplace_back(routine.overloads);
    walk_routine(routine, [&](const Node& node) {
      if (node.op == Op::call) callees.push_back(node.index());
    });
  }
  find_components();
  summarise();
}

/// Tarjan's algorithm, with a stack of its own, since chains of calls can be as long as the script.
void CallGraph::find_components() {
  std::vector<size_t> order(callees_.size(), unreached);
  std::vector<size_t> lowest(callees_.size());
  std::vector<size_t> unassigned;
  std::vector<std::pair<size_t, size_t>> path;  // A routine, and how many of its callees are done.
  size_t visited = 0;
  const auto enter = [&](size_t routine) {
    order[routine] = lowest[routine] = visited++;
    unassigned.push_back(routine);
    path.emplace_back(routine, 0);
  };

  for (size_t root = 0; root < callees_.size(); root++) {
    if (program_.routines[root].is_handler()) enter(root);
    while (!path.empty()) {
      const size_t routine = path.back().first;
      if (path.back().second < callees_[routine].size()) {
        const size_t callee = callees_[routine][path.back().second++];
        if (order[callee] == unreached) {
          enter(callee);
        } else if (component_of_[callee] == unreached) {
          lowest[routine] = std::min(lowest[routine], order[callee]);
        }
        continue;
      }
      path.pop_back();
      if (!path.empty()) lowest[path.back().first] = std::min(lowest[path.back().first], lowest[routine]);
      if (lowest[routine] != order[routine]) continue;
      std::vector<size_t>& members = components_.emplace_back();
      while (component_of_[routine] == unreached) {
        members.push_back(unassigned.back());
        component_of_[unassigned.back()] = components_.size() - 1;
        unassigned.pop_back();
      }
    }
  }
}

bool CallGraph::is_recursive(size_t routine) const {
  return std::any_of(callees_[routine].begin(), callees_[routine].end(),
                     [&](size_t callee) { return component_of_[callee] == component_of_[routine]; });
}

void CallGraph::summarise() {
  for (const std::vector<size_t>& members : components_) {
    Summary whole;
    for (const size_t index : members) {
      const Routine& routine = program_.routines[index];
      walk_routine(routine, [&](const Node& node) { whole.effects |= own_effects(node); });
      for_each_access(routine, [&](const Access& access) { note_access(whole, access); });
      for (const size_t callee : callees_[index]) whole.merge(summaries_[callee]);
      if (routine.kind == Routine::Kind::embedded_function) {
        whole.effects |= may_fail | (routine.embedded.is_pure ? pure : acts);
      }
      if (is_recursive(index)) whole.effects |= may_fail;
    }
    for (const size_t index : members) summaries_[index] = whole;
  }
}

Summary CallGraph::summary(const Node& node) const {
  Summary whole;
  walk(node, [&](const Node& part) {
    whole.effects |= own_effects(part);
    if (part.op == Op::call) whole.merge(summaries_[part.index()]);
  });
  for_each_access(node, [&](const Access& access) { note_access(whole, access); });
  return whole;
}

GlobalUses CallGraph::global_uses(const Node& statement) const {
  GlobalUses uses;
  std::vector<size_t> called;
  for_each_access(statement, [&](const Access& access) { note_use(uses, access); });
  walk(statement, [&](const Node& node) {
    if (node.op == Op::call) called.push_back(node.index());
  });
  if (!called.empty() && short_lists_.empty()) list_uses();
  add_uses_below(std::move(called), uses);
  return uses;
}

void CallGraph::add_uses_below(std::vector<size_t> pending, GlobalUses& uses) const {
  std::unordered_set<size_t> seen;
  while (!pending.empty()) {
    const size_t routine = pending.back();
    pending.pop_back();
    if (!summaries_[routine].uses_globals || !seen.insert(routine).second) continue;
    if (const std::optional<GlobalUses>& known = short_lists_[routine]) {
      for (const auto& [global, use] : *known) uses[global].merge(use);
      continue;
    }
    for_each_access(program_.routines[routine], [&](const Access& access) { note_use(uses, access); });
    pending.insert(pending.end(), callees_[routine].begin(), callees_[routine].end());
  }
}

/// Only short lists are kept: those of a chain whose every link has its own global would grow by the square.
void CallGraph::list_uses() const {
  constexpr size_t longest_list = 64;
  short_lists_.resize(callees_.size());
  for (const std::vector<size_t>& members : components_) {
    const auto is_known = [&](size_t callee) {
      return short_lists_[callee] || component_of_[callee] == component_of_[members[0]];
    };
    if (!std::ranges::all_of(members, [&](size_t member) { return std::ranges::all_of(callees_[member], is_known); }))
      continue;
    GlobalUses uses;
    add_uses_below(members, uses);
    if (uses.size() > longest_list) continue;
    for (const size_t member : members) short_lists_[member] = uses;
  }
}

}  // namespace spile::ir
