// Every variable, key and result is a slot. Uses join slots or fix their type, and remember where, for the errors.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "ir/analysis.hpp"
#include "ir/format.hpp"
#include "sema/passes.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;
using Slot = size_t;

std::string with_article(Type type) {
  if (type == Type::none) return "no value";
  return std::string(type == Type::aggregate ? "an " : "a ") + ir::type_name(type);
}

std::string advice(Type one, Type other) {
  if (one == Type::none || other == Type::none) return "this gives no value to use";
  if (one == Type::aggregate || other == Type::aggregate) {
    return "add to an aggregate with <<<, and read it with @count, @sum, @avg and their kin";
  }
  return "sprint(n) turns a long into a string, and strtol(s, 10) a string into a long";
}

bool is_decimal_point(const Location& sign) {
  if (!sign || sign.text() != "." || sign.offset == 0) return false;
  const std::string& text = sign.file->text();
  return std::ranges::all_of(std::array{text[sign.offset - 1], text[sign.offset + 1]},
                             [](char side) { return side >= '0' && side <= '9'; });
}

class TypeInference {
 public:
  TypeInference(ir::Program& program, Diagnostics& diagnostics) : program_(program), diagnostics_(diagnostics) {}

  void run() {
    for (ir::Global& global : program_.globals) {
      globals_.push_back(declare(global.type, global.where));
      for (Type& key : global.keys) declare(key, global.where);
      if (global.initial_value) unify(infer(*global.initial_value), globals_.back(), global.where);
    }
    for (ir::Routine& routine : program_.routines) {
      results_.push_back(declare(routine.result, routine.where));
      for (ir::Local& local : routine.locals) declare(local.type, local.where);
    }
    // Callees first, so that a mismatch is blamed on the call and not on the function.
    const ir::CallGraph calls(program_);
    for (const std::vector<size_t>& component : calls.components()) {
      for (const size_t routine : component) infer_routine(routine);
    }
    finish();
  }

 private:
  struct Class {
    Slot parent;
    Type type;
    Location evidence;
  };
  struct ValueUse {
    Node* node;
    Slot slot;
    size_t routine;
  };

  Slot fresh(Type type, const Location& evidence) {
    classes_.push_back({classes_.size(), type, evidence});
    return classes_.size() - 1;
  }

  Slot declare(Type& type, const Location& where) {
    const Slot slot = fresh(type, where);
    outputs_.emplace_back(&type, slot);
    return slot;
  }

  Class& root(Slot slot) {
    while (classes_[slot].parent != slot) slot = classes_[slot].parent = classes_[classes_[slot].parent].parent;
    return classes_[slot];
  }

  // A global's keys, and a routine's locals, have the slots after its own.
  Slot key_slot(size_t global, size_t key) const { return globals_[global] + 1 + key; }
  Slot local_slot(size_t routine, size_t local) const { return results_[routine] + 1 + local; }

  void report(Diagnostic diagnostic, size_t routine) {
    diagnostics_.error(program_.with_trail(std::move(diagnostic), program_.routines[routine]));
  }

  void unify(Slot found_slot, Slot wanted_slot, const Location& where) {
    Class& found = root(found_slot);
    Class& wanted = root(wanted_slot);
    if (found.type == Type::unknown) {
      found.parent = wanted.parent;
    } else if (wanted.type == Type::unknown) {
      wanted.parent = found.parent;
    } else if (found.type != wanted.type) {
      Diagnostic mismatch{"type-mismatch",
                          fmt::format("type mismatch: {} is needed here, but this is {}", with_article(wanted.type),
                                      with_article(found.type)),
                          where, advice(found.type, wanted.type)};
      const auto cite = [&](const std::string& message, const Location& place) {
        if (place && (place.file != where.file || place.offset != where.offset))
          mismatch.notes.push_back({message, place});
      };
      cite(fmt::format("it is {} because of this", with_article(found.type)), found.evidence);
      cite(fmt::format("{} is needed because of this", with_article(wanted.type)), wanted.evidence);
      report(mismatch, routine_);
    }
  }

  /// An operand that must be a long or a string.
  Slot value(Node& node) {
    const Slot slot = infer(node);
    values_.push_back({&node, slot, routine_});
    return slot;
  }

  /// The same, or else an aggregate.
  Slot allow_aggregate(Node& node) {
    return node.op == Op::global || node.op == Op::element ? infer(node) : value(node);
  }

  void require(Node& node, Slot wanted) { unify(value(node), wanted, node.where); }

  void require(Node& node, Type type) {
    const Slot found = type == Type::aggregate ? infer(node) : value(node);
    if (type != Type::unknown) unify(found, fresh(type, node.where), node.where);
  }

  void require_keys(size_t global, std::vector<Node>& keys) {
    for (size_t i = 0; i < keys.size(); i++) require(keys[i], key_slot(global, i));
  }

  Slot infer(Node& node) {
    const Slot slot = constrain(node);
    outputs_.emplace_back(&node.type, slot);
    return slot;
  }

  Slot constrain(Node& node) {
    std::vector<Node>& parts = node.operands;
    switch (node.op) {
      case Op::local: return local_slot(routine_, node.index());
      case Op::global: return globals_[node.index()];
      case Op::element: require_keys(node.index(), parts); return globals_[node.index()];
      case Op::contains: require_keys(node.index(), parts); break;
      case Op::unary: require(parts[0], Type::number); break;
      case Op::match: require(parts[0], Type::string); break;
      case Op::select: require(parts[0], Type::number); return alike(parts[1], parts[2]);
      case Op::or_else:
      case Op::assign: return alike(parts[0], parts[1]);
      case Op::binary:
      case Op::update:
      case Op::post_step: return constrain_binary(node);
      case Op::sample:
      case Op::statistic:
      case Op::bucket:
      case Op::histogram:
        require(parts[0], Type::aggregate);
        if (parts.size() > 1) require(parts[1], Type::number);
        break;
      case Op::metric: allow_aggregate(parts[0]); break;
      case Op::format: require_each(parts, node.get<ir::Format>().argument_types()); break;
      case Op::native:
      case Op::primitive: require_each(parts, ir::operation_of(node)->parameters); break;
      case Op::call:
        for (size_t i = 0; i < parts.size(); i++) require(parts[i], local_slot(node.index(), i));
        return results_[node.index()];
      default: constrain_statement(node);
    }
    return fresh(node.type, node.where);
  }

  Slot alike(Node& first, Node& second) {
    const Slot slot = value(first);
    require(second, slot);
    return slot;
  }

  void require_each(std::vector<Node>& nodes, const std::vector<Type>& types) {
    for (size_t i = 0; i < nodes.size(); i++) require(nodes[i], i < types.size() ? types[i] : Type::unknown);
  }

  Slot constrain_binary(Node& node) {
    const Type type = node.binary_operator() == BinaryOperator::concatenate ? Type::string : Type::number;
    if (is_comparison(node.binary_operator())) {
      alike(node.operands[0], node.operands[1]);
    } else if (node.binary_operator() == BinaryOperator::add && node.op != Op::post_step) {
      return constrain_sum(node);
    } else if (is_decimal_point(node.where)) {
      // One mistake, though both sides are wrong.
      for (Node& side : node.operands) value(side);
      report({"type-mismatch", "type mismatch: '.' needs a string on each side, but this is a long", node.where},
             routine_);
      return fresh(Type::number, node.where);
    } else {
      require_each(node.operands, {type, type});
    }
    return fresh(type, node.where);
  }

  Slot constrain_sum(Node& node) {
    const std::array<Slot, 2> sides{value(node.operands[0]), value(node.operands[1])};
    const auto has = [&](Type type) { return root(sides[0]).type == type || root(sides[1]).type == type; };
    const bool is_written = node.where && (node.where.text() == "+" || node.where.text() == "+=");
    const Type type = is_written && has(Type::string) && !has(Type::number) ? Type::string : Type::number;
    if (type == Type::string) {
      report({.tag = "type-mismatch",
              .message = "type mismatch: + adds longs, and does not join strings",
              .where = node.where,
              .hint = "join them with '.', or append with '.='",
              .fix = {{node.where, replace_all(node.where.text(), "+", ".")}}},
             routine_);
    }
    for (size_t i = 0; i < sides.size(); i++)
      unify(sides[i], fresh(type, node.operands[i].where), node.operands[i].where);
    return fresh(type, node.where);
  }

  void constrain_statement(Node& node) {
    std::vector<Node>& parts = node.operands;
    if (node.op == Op::branch || node.op == Op::loop || node.op == Op::set_condition) require(parts[0], Type::number);
    if (node.op == Op::each_element) constrain_foreach(node);
    if (node.op == Op::each_bucket) {
      require(parts[1], Type::number);
      require(parts[2], Type::aggregate);
      require(parts[3], Type::number);
    }
    if (node.op == Op::attempt && parts.size() > 2) require(parts[2], Type::string);
    if (node.op == Op::erase) infer(parts[0]);
    if (node.op == Op::leave && !parts.empty()) {
      // Returning the result of a function that has none is allowed.
      const bool is_call = parts[0].op == Op::call || parts[0].type == Type::none;
      unify(is_call ? infer(parts[0]) : value(parts[0]), results_[routine_], parts[0].where);
      has_result_[routine_] = has_result_[routine_] || !is_call;
    }
    for (size_t i = 0; i < parts.size(); i++) {
      if (ir::is_statement_operand(node, i)) infer(parts[i]);
    }
  }

  void constrain_foreach(Node& node) {
    const auto& loop = node.get<ir::Loop>();
    std::vector<Node>& variables = node.operands[3].operands;
    require(node.operands[1], Type::number);
    require_keys(node.index(), node.operands[2].operands);
    for (size_t i = 0; i < variables.size(); i++) {
      const bool is_value = loop.binds_value && i + 1 == variables.size();
      require(variables[i], is_value ? globals_[node.index()] : key_slot(node.index(), i));
    }
    if (loop.statistic) unify(globals_[node.index()], fresh(Type::aggregate, node.where), node.where);
  }

  void infer_routine(size_t index) {
    routine_ = index;
    ir::Routine& routine = program_.routines[index];
    infer(routine.entry_body);
    infer(routine.body);
    for (const size_t overload : routine.overloads) {
      const ir::Routine& other = program_.routines[overload];
      unify(results_[overload], results_[index], other.where);
      for (size_t i = 0; i < routine.parameter_count; i++) {
        unify(local_slot(overload, i), local_slot(index, i), other.locals[i].where);
      }
    }
    const std::string& code = routine.embedded.code;
    if (contains(code, "STAP_RETVALUE") || contains(code, "__retvalue") ||
        (contains(code, "STAP_RETURN") && !contains(code, "STAP_RETURN()"))) {
      has_result_[index] = true;
    }
  }

  /// Nothing can have set such a variable, so using it is a mistake.
  void report_undecided() {
    for (const ValueUse& use : values_) {
      if (root(use.slot).type != Type::unknown || use.node->op == Op::any_key || !use.node->where.in_user_code())
        continue;
      report({"unresolved-type",
              fmt::format("unresolved type: nothing shows whether '{}' is a long or a string", use.node->where.text()),
              use.node->where, "check its spelling, or assign it somewhere"},
             use.routine);
      root(use.slot).type = Type::number;
    }
  }

  /// A function that returns nothing has no value. Whatever else no use decided is a long.
  void finish() {
    const auto settle = [&](Slot slot, Type type) {
      if (root(slot).type == Type::unknown) root(slot).type = type;
    };
    for (size_t i = 0; i < results_.size(); i++) {
      if (has_result_[i]) settle(results_[i], Type::number);
    }
    for (const Slot result : results_) settle(result, Type::none);
    for (const ValueUse& use : values_) {
      if (use.node->op == Op::unresolved) settle(use.slot, Type::number);
    }
    if (diagnostics_.error_count() == 0) report_undecided();
    for (const auto& [type, slot] : outputs_) {
      settle(slot, Type::number);
      *type = root(slot).type;
    }
    if (diagnostics_.error_count() > 0) return;
    for (const ValueUse& use : values_) {
      const Class& found = root(use.slot);
      if (found.type == Type::number || found.type == Type::string) continue;
      report({"type-mismatch",
              fmt::format("type mismatch: a long or a string is needed here, but this is {}", with_article(found.type)),
              use.node->where,
              advice(found.type, found.type),
              {{"that comes from here", found.evidence}}},
             use.routine);
      root(use.slot).type = Type::number;
    }
  }

  ir::Program& program_;
  Diagnostics& diagnostics_;
  std::deque<Class> classes_;
  std::vector<Slot> globals_, results_;
  std::vector<bool> has_result_ = std::vector<bool>(program_.routines.size());
  std::vector<std::pair<Type*, Slot>> outputs_;
  std::vector<ValueUse> values_;
  size_t routine_ = 0;
};

}  // namespace

void infer_types(ir::Program& program, Diagnostics& diagnostics) {
  TypeInference(program, diagnostics).run();
}

}  // namespace spile::sema
