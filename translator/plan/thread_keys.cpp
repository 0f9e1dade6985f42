#include "plan/thread_keys.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "ir/whole_arrays.hpp"

namespace spile::plan {
namespace {

using ir::Node;
using ir::Op;

/// A bit for each key of an array, or for each of a function's first parameters.
using Positions = uint32_t;
constexpr size_t position_count = 32;
constexpr Positions all_positions = ~Positions{0};

bool is_lookup(const Node& node) {
  return node.op == Op::element || node.op == Op::contains;
}

bool has_suitable_shape(const ir::Global& global) {
  return !global.keys.empty() && global.type == ir::Type::number &&
         std::ranges::count(global.keys, ir::Type::string) == 0 && !global.capacity && !global.wraps &&
         !global.is_reported;
}

class Finder {
 public:
  Finder(const ir::Program& program, const ir::CallGraph& calls, const std::vector<Reach>& reach)
      : program_(program),
        keys_(program.globals.size(), all_positions),
        is_frequent_(program.globals.size()),
        parameters_(program.routines.size(), all_positions) {
    // Callers come last, so going backwards settles a function's parameters before its body is read.
    for (auto component = calls.components().rbegin(); component != calls.components().rend(); ++component) {
      for (const size_t routine : *component) {
        rule_out_listed_arrays(program.routines[routine]);
        if (reach[routine].from_frequent)
          read_routine(program.routines[routine], calls.is_recursive(routine) ? 0 : parameters_[routine]);
      }
    }
  }

  std::optional<size_t> thread_key(size_t global) const {
    if (!is_frequent_[global] || keys_[global] == 0 || !has_suitable_shape(program_.globals[global])) return {};
    return std::countr_zero(keys_[global]);
  }

 private:
  /// The locals that are sure to hold tid() at some point. One that is not yet assigned holds 0.
  using Known = std::set<size_t>;

  void rule_out_listed_arrays(const ir::Routine& routine) {
    for (const size_t global : routine.embedded.globals_read) keys_[global] = 0;
    for (const size_t global : routine.embedded.globals_written) keys_[global] = 0;
    ir::walk_routine(routine, [&](const Node& node) {
      const auto is_wildcard = [](const Node& key) { return key.op == Op::any_key; };
      if (node.op == Op::each_element || ir::counts_elements(node) ||
          (is_lookup(node) && std::ranges::any_of(node.operands, is_wildcard)))
        keys_[node.index()] = 0;
    });
  }

  void read_routine(const ir::Routine& routine, Positions parameters) {
    writes_.assign(routine.locals.size(), 0);
    ir::for_each_access(routine, [&](const ir::Access& access) {
      if (!access.is_global && access.writes) writes_[access.index]++;
    });
    // Storing tid() itself cannot spoil a local, however often it is done.
    ir::walk_routine(routine, [&](const Node& node) {
      if (assigns_local(node) && is_tid(node.operands[1], {})) writes_[node.operands[0].index()]--;
    });
    Known known;
    for (size_t i = 0; i < std::min(routine.parameter_count, position_count); i++) {
      if ((parameters >> i & 1) != 0 && writes_[i] == 0) known.insert(i);
    }
    for (const size_t overload : routine.overloads) parameters_[overload] &= parameters;
    read_apart(routine.entry_body, known);
    read_apart(routine.body, known);
  }

  static bool assigns_local(const Node& node) { return node.op == Op::assign && node.operands[0].op == Op::local; }

  static bool is_tid(const Node& node, const Known& known) {
    if (node.op == Op::local) return known.contains(node.index());
    return node.op == Op::native && node.get<ir::Native>().name == "tid";
  }

  static Positions tid_positions(const Node& node, const Known& known) {
    Positions positions = 0;
    for (size_t i = 0; i < std::min(node.operands.size(), position_count); i++)
      positions |= is_tid(node.operands[i], known) ? Positions{1} << i : 0;
    return positions;
  }

  /// For code that may not run, so that what it assigns is not known after it.
  void read_apart(const Node& node, Known known) { read(node, known); }

  void read(const Node& node, Known& known) {
    if (node.op == Op::call) parameters_[node.index()] &= tid_positions(node, known);
    if (is_lookup(node) || node.op == Op::global) {  // An array by itself is being deleted whole.
      keys_[node.index()] &= tid_positions(node, known);
      is_frequent_[node.index()] = true;
    }
    for (const Node& operand : node.operands) {
      if (node.op == Op::block) {
        read(operand, known);
      } else {
        read_apart(operand, known);
      }
    }
    if (!assigns_local(node) || !is_tid(node.operands[1], known)) return;
    const size_t local = node.operands[0].index();
    const size_t writes_here = node.operands[1].op == Op::local ? 1 : 0;
    if (writes_[local] == writes_here) known.insert(local);
  }

  const ir::Program& program_;
  std::vector<Positions> keys_;
  std::vector<bool> is_frequent_;
  std::vector<Positions> parameters_;
  /// By local of the routine that is being read: its writes, other than `= tid()`.
  std::vector<size_t> writes_;
};

}  // namespace

std::vector<std::optional<size_t>> find_thread_keys(const ir::Program& program, const ir::CallGraph& calls,
                                                    const std::vector<Reach>& reach) {
  const Finder finder(program, calls, reach);
  std::vector<std::optional<size_t>> keys(program.globals.size());
  for (size_t i = 0; i < keys.size(); i++) keys[i] = finder.thread_key(i);
  return keys;
}

}  // namespace spile::plan
