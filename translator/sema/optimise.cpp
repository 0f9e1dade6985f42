#include <algorithm>

#include "ir/analysis.hpp"
#include "ir/build.hpp"
#include "ir/whole_arrays.hpp"
#include "sema/folding.hpp"
#include "sema/passes.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;

/// Each round frees one more link of a chain of dead assignments. Stopping early only leaves dead code in.
constexpr int max_rounds = 32;

bool is_empty(const Node& statement) {
  return statement.op == Op::block && statement.operands.empty();
}

bool never_finishes(const Node& statement) {
  return statement.op == Op::leave || statement.op == Op::decline || statement.op == Op::break_loop ||
         statement.op == Op::continue_loop;
}

bool has_unresolved(const Node& node) {
  return node.op == Op::unresolved || std::any_of(node.operands.begin(), node.operands.end(), has_unresolved);
}

bool has_assignment(const Node& node) {
  return ir::is_assignment(node.op) || std::any_of(node.operands.begin(), node.operands.end(), has_assignment);
}

class RoutineOptimiser {
 public:
  RoutineOptimiser(ir::Routine& routine, const ir::CallGraph& calls, const std::vector<bool>& global_is_read,
                   const Options& options, bool is_called_in_try)
      : routine_(routine),
        calls_(calls),
        global_is_read_(global_is_read),
        options_(options),
        users_try_depth_(is_called_in_try ? 1 : 0) {}

  /// Returns whether anything changed.
  bool run() {
    bool has_changed = false;
    for (int round = 0; round < max_rounds; round++) {
      local_is_read_.assign(routine_.locals.size(), false);
      ir::for_each_access(routine_, [&](const ir::Access& access) {
        if (!access.is_global && access.reads) local_is_read_[access.index] = true;
      });
      changed_ = false;
      simplify_body(routine_.entry_body);
      simplify_body(routine_.body);
      if (!changed_) break;
      has_changed = true;
    }
    return has_changed;
  }

 private:
  void simplify_body(Node& body) {
    statement(body);
    if (body.op != Op::block) body = ir::block(ir::list(std::move(body)));
  }

  bool is_kept(const Node& node) const { return options_.keep_unused && node.where.in_user_code(); }

  bool is_dead_store(const Node& node) const {
    if (!ir::is_assignment(node.op) || is_kept(node)) return false;
    const Node& target = node.operands[0];
    if (options_.keep_alias_variables && target.op == Op::local && routine_.is_handler()) return false;
    return !(target.op == Op::local ? local_is_read_ : global_is_read_)[target.index()];
  }

  void replace(Node& node, Node replacement) {
    node = std::move(replacement);
    changed_ = true;
  }

  void simplify_operands(Node& node) {
    for (size_t i = 0; i < node.operands.size(); i++) {
      Node& operand = node.operands[i];
      const bool is_users_try = node.op == Op::attempt && i == 0 && node.where.in_user_code();
      users_try_depth_ += is_users_try ? 1 : 0;
      if (ir::is_statement_operand(node, i)) {
        statement(operand);
      } else if (operand.op == Op::block) {
        for (Node& part : operand.operands) value(part);
      } else {
        value(operand);
      }
      users_try_depth_ -= is_users_try ? 1 : 0;
    }
  }

  void value(Node& node) {
    simplify_operands(node);
    changed_ = fold(node) || changed_;
    if (node.op == Op::assign && node.operands[0].operands.empty() && is_dead_store(node)) {
      replace(node, std::move(node.operands[1]));
    }
  }

  /// `a && b` and `c ? a : b`, when only their effects matter.
  static Node as_branch(Node node) {
    if (node.op == Op::binary) {
      const bool runs_if_true = node.binary_operator() == BinaryOperator::logical_and;
      node.operands.insert(node.operands.begin() + (runs_if_true ? 2 : 1), ir::block());
    }
    node.op = Op::branch;
    node.type = ir::Type::none;
    return node;
  }

  bool is_removable(const Node& node) const {
    if (node.op >= Op::block || is_kept(node) || (ir::is_assignment(node.op) && !is_dead_store(node))) return false;
    if (node.op == Op::or_else) return calls_.summary(node).is_removable() && !has_assignment(node);
    ir::Summary summary{ir::own_effects(node)};
    if (node.op == Op::call) summary = calls_.summary(node.index());
    // In a try of the user's, failing may be the very point.
    const bool may_be_caught = users_try_depth_ > 0 && (summary.effects & ir::may_fail) != 0 &&
                               (!is_dead_store(node) || node.where.in_user_code());
    return summary.is_removable() && (!may_be_caught || has_unresolved(node));
  }

  /// What is left of an operation that is not needed: the effects of its operands.
  static Node operands_of(Node node) {
    std::vector<Node> rest = std::move(node.operands);
    if (node.op == Op::or_else) rest.clear();
    return ir::block(std::move(rest));
  }

  void statement(Node& node) {
    if (node.op == Op::select || (node.op == Op::binary && is_short_circuit(node.binary_operator()))) {
      replace(node, as_branch(std::move(node)));
    } else if (is_removable(node) || (node.op == Op::erase && is_dead_store(node))) {
      replace(node, operands_of(std::move(node)));
    }
    simplify_operands(node);
    changed_ = fold(node) || changed_;
    if (node.op == Op::block) flatten(node);
    if (is_kept(node)) return;
    if (node.op == Op::branch && is_empty(node.operands[1]) && is_empty(node.operands[2])) {
      replace(node, std::move(node.operands[0]));
    } else if (node.op == Op::attempt && is_empty(node.operands[0])) {
      note_message_type(node);
      replace(node, ir::block());
    } else if (node.op == Op::each_element && is_empty(node.operands[0]) && binds_nothing(node) &&
               !ir::prints_elements(node)) {
      node.operands[2].operands.push_back(std::move(node.operands[1]));
      replace(node, std::move(node.operands[2]));
    }
  }

  void note_message_type(const Node& attempt) {
    if (attempt.operands.size() < 3 || attempt.operands[2].op != Op::local) return;
    ir::Type& type = routine_.locals[attempt.operands[2].index()].type;
    if (type == ir::Type::unknown) type = ir::Type::string;
  }

  bool binds_nothing(const Node& loop) const {
    const std::vector<Node>& variables = loop.operands[3].operands;
    return std::all_of(variables.begin(), variables.end(), [&](const Node& variable) {
      return variable.op == Op::local && !local_is_read_[variable.index()];
    });
  }

  void flatten(Node& block) {
    std::vector<Node> flat;
    const auto add = [&](Node& part) {
      const bool is_reached = flat.empty() || !never_finishes(flat.back());
      if (is_reached) flat.push_back(std::move(part));
      changed_ = changed_ || !is_reached;
    };
    for (Node& part : block.operands) {
      if (part.op != Op::block) {
        add(part);
        continue;
      }
      for (Node& inner : part.operands) add(inner);
    }
    block.operands = std::move(flat);
  }

  ir::Routine& routine_;
  const ir::CallGraph& calls_;
  const std::vector<bool>& global_is_read_;
  const Options& options_;
  std::vector<bool> local_is_read_;
  int users_try_depth_;
  bool changed_ = false;
};

/// Marks the routines and globals that handlers reach, and returns which globals they read.
std::vector<bool> mark_used(ir::Program& program, const ir::CallGraph& calls) {
  std::vector<bool> is_read;
  for (ir::Global& global : program.globals) {
    global.is_used = false;
    is_read.push_back(global.is_reported);
  }
  for (size_t i = 0; i < program.routines.size(); i++) {
    program.routines[i].is_used = calls.is_reachable(i);
    if (!program.routines[i].is_used) continue;
    ir::for_each_access(program.routines[i], [&](const ir::Access& access) {
      if (!access.is_global) return;
      program.globals[access.index].is_used = true;
      if (access.reads) is_read[access.index] = true;
    });
  }
  return is_read;
}

/// The user's functions whose errors a try of the user's may catch.
std::vector<bool> find_called_in_try(const ir::Program& program, const ir::CallGraph& calls) {
  std::vector<size_t> pending;
  const auto note_call = [&](const Node& node) {
    if (node.op == Op::call) pending.push_back(node.index());
  };
  for (const ir::Routine& routine : program.routines) {
    if (!routine.is_used) continue;
    ir::walk_routine(routine, [&](const Node& node) {
      if (node.op == Op::attempt && node.where.in_user_code()) ir::walk(node.operands[0], note_call);
    });
  }
  std::vector<bool> is_called(program.routines.size());
  while (!pending.empty()) {
    const size_t routine = pending.back();
    pending.pop_back();
    if (is_called[routine] || !program.routines[routine].where.in_user_code()) continue;
    is_called[routine] = true;
    pending.insert(pending.end(), calls.callees(routine).begin(), calls.callees(routine).end());
  }
  return is_called;
}

}  // namespace

void optimise(ir::Program& program, const Options& options) {
  bool changed = true;
  for (int round = 0;; round++) {
    const ir::CallGraph calls(program);
    const std::vector<bool> global_is_read = mark_used(program, calls);
    if (!changed || round == max_rounds) return;
    changed = false;
    const std::vector<bool> is_called_in_try = find_called_in_try(program, calls);
    for (size_t i = 0; i < program.routines.size(); i++) {
      if (!program.routines[i].is_used) continue;
      if (RoutineOptimiser(program.routines[i], calls, global_is_read, options, is_called_in_try[i]).run())
        changed = true;
    }
  }
}

}  // namespace spile::sema
