// The text of backtrace() is long, and scripts mostly store it. So the strings that can flow into each other are put
// in classes. In a class that holds only such texts, and that an array is part of, they become the handles of
// runtime/stacks/text.c, and are turned back wherever anything looks at them.
#include <deque>

#include "ir/analysis.hpp"
#include "ir/build.hpp"
#include "ir/whole_arrays.hpp"
#include "sema/passes.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

class StackFlow {
 public:
  explicit StackFlow(ir::Program& program) : program_(program) {
    for (const ir::Global& global : program.globals) {
      globals_.push_back(classes_.size());
      // -G may set a scalar, and the report at exit would print the handles.
      const bool is_open = global.is_reported || (global.keys.empty() && !global.is_per_thread);
      for (size_t i = 0; i <= global.keys.size(); i++) fresh({.is_stored = !global.keys.empty(), .is_text = is_open});
    }
    for (const ir::Routine& routine : program.routines) {
      results_.push_back(fresh({.is_text = routine.kind != ir::Routine::Kind::function}));
      for (size_t i = 0; i < routine.locals.size(); i++)
        fresh({.is_text = i < routine.parameter_count && !takes_handles(routine)});
    }
  }

  bool run() {
    for (routine_ = 0; routine_ < program_.routines.size(); routine_++) {
      if (program_.routines[routine_].is_used) follow_routine(program_.routines[routine_]);
    }
    bool has_changed = false;
    for (const auto& [node, slot] : sources_) {
      if (!is_cheap(slot)) continue;
      call_instead(*node, "__cheap_" + node->get<ir::Native>().name, std::move(node->operands));
      has_changed = true;
    }
    for (const auto& [node, slot] : readers_) {
      if (is_cheap(slot)) call_instead(*node, "__stack_text", ir::list(std::move(*node)));
    }
    return has_changed;
  }

 private:
  using Slot = size_t;
  struct Class {
    bool has_stacks = false;
    bool is_stored = false;
    bool is_text = false;  ///< It may hold other strings, or is sorted or changed as text.
    Slot parent = 0;
  };

  /// A tapset's functions also serve other callers, so they get the text.
  static bool takes_handles(const ir::Routine& routine) {
    return routine.kind == ir::Routine::Kind::function && routine.where.in_user_code();
  }

  static void call_instead(Node& node, const std::string& native, std::vector<Node> arguments) {
    const Location where = node.where;
    node = ir::call_native(native, Type::string, std::move(arguments));
    node.where = where;
  }

  Slot fresh(Class facts) {
    facts.parent = classes_.size();
    classes_.push_back(facts);
    return facts.parent;
  }

  Class& root(Slot slot) {
    while (classes_[slot].parent != slot) slot = classes_[slot].parent = classes_[classes_[slot].parent].parent;
    return classes_[slot];
  }

  Slot join(Slot one, Slot other) {
    Class& kept = root(one);
    Class& merged = root(other);
    kept = {kept.has_stacks || merged.has_stacks, kept.is_stored || merged.is_stored, kept.is_text || merged.is_text,
            kept.parent};
    merged.parent = kept.parent;
    return one;
  }

  bool is_cheap(Slot slot) { return root(slot).has_stacks && root(slot).is_stored && !root(slot).is_text; }
  /// Column 0 is the value.
  Slot column(size_t global, size_t number) const { return globals_[global] + number; }
  Slot local(size_t routine, size_t index) const { return results_[routine] + 1 + index; }

  void follow_routine(ir::Routine& routine) {
    flow(routine.entry_body);
    flow(routine.body);
    for (const size_t overload : routine.overloads) {
      root(results_[overload]).is_text = true;
      for (size_t i = 0; i < routine.parameter_count; i++) root(local(overload, i)).is_text = true;
    }
    for (const auto* globals : {&routine.embedded.globals_read, &routine.embedded.globals_written}) {
      for (const size_t global : *globals) {
        for (size_t i = 0; i <= program_.globals[global].keys.size(); i++) root(column(global, i)).is_text = true;
      }
    }
  }

  /// For a value that is looked at.
  void read(Node& node) {
    const Slot slot = flow(node);
    if (node.type == Type::string) readers_.emplace_back(&node, slot);
  }

  void pass(Node& node, Slot to) {
    const Slot slot = flow(node);
    if (node.type == Type::string && node.op != Op::any_key) join(to, slot);
  }

  void pass_keys(std::vector<Node>& keys, size_t array) {
    for (size_t i = 0; i < keys.size(); i++) pass(keys[i], column(array, i + 1));
  }

  Slot pass_both(Node& one, Node& other) {
    const Slot slot = flow(one);
    pass(other, slot);
    return slot;
  }

  Slot follow_call(Node& call) {
    const bool passes = takes_handles(program_.routines[call.index()]);
    for (size_t i = 0; i < call.operands.size(); i++) {
      if (passes) pass(call.operands[i], local(call.index(), i));
      if (!passes) read(call.operands[i]);
    }
    return results_[call.index()];
  }

  void follow_foreach(Node& node) {
    const auto& loop = node.get<ir::Loop>();
    std::vector<Node>& variables = node.operands[3].operands;
    if (loop.column != ir::Loop::unsorted) root(column(node.index(), loop.column)).is_text = true;
    for (size_t i = 1; ir::prints_elements(node) && i <= program_.globals[node.index()].keys.size(); i++)
      root(column(node.index(), i)).is_text = true;
    flow(node.operands[0]);
    flow(node.operands[1]);
    pass_keys(node.operands[2].operands, node.index());
    for (size_t i = 0; i < variables.size(); i++)
      pass(variables[i], column(node.index(), loop.binds_value && i + 1 == variables.size() ? 0 : i + 1));
  }

  void follow_operands(Node& node) {
    for (size_t i = 0; i < node.operands.size(); i++) {
      const bool is_written = i == 0 ? node.op == Op::update : i == 2 && node.op == Op::attempt;
      if (is_written) {
        root(flow(node.operands[i])).is_text = true;
      } else if (ir::is_statement_operand(node, i) || node.op == Op::erase) {
        flow(node.operands[i]);
      } else {
        read(node.operands[i]);
      }
    }
  }

  /// The class of the node's value.
  Slot flow(Node& node) {
    std::vector<Node>& parts = node.operands;
    switch (node.op) {
      case Op::string: return fresh({.is_text = !node.text().empty()});
      case Op::local: return local(routine_, node.index());
      case Op::global:
      case Op::element: pass_keys(parts, node.index()); return column(node.index(), 0);
      case Op::select: read(parts[0]); return pass_both(parts[1], parts[2]);
      case Op::or_else:
      case Op::assign: return pass_both(parts[0], parts[1]);
      case Op::call: return follow_call(node);
      case Op::contains: pass_keys(parts, node.index()); break;
      case Op::each_element: follow_foreach(node); break;
      case Op::leave:
        if (!parts.empty()) pass(parts[0], results_[routine_]);
        break;
      default: follow_operands(node);
    }
    if (node.op != Op::native || !node.get<ir::Native>().has_cheap_form) return fresh({.is_text = true});
    return sources_.emplace_back(&node, fresh({.has_stacks = true})).second;
  }

  ir::Program& program_;
  std::deque<Class> classes_;
  std::vector<Slot> globals_, results_;
  std::vector<std::pair<Node*, Slot>> sources_, readers_;
  size_t routine_ = 0;
};

}  // namespace

bool make_stacks_cheap(ir::Program& program) {
  bool has_source = false;
  for (const ir::Routine& routine : program.routines) {
    ir::walk_routine(routine, [&](const Node& node) {
      has_source = has_source || (node.op == Op::native && node.get<ir::Native>().has_cheap_form);
    });
  }
  return has_source && StackFlow(program).run();
}

}  // namespace spile::sema
