// What IR does: which variables it touches, what it calls, and its effects.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "ir/program.hpp"

namespace spile::ir {

/// One use of a variable. An update whose value is thrown away, such as `n++;`, only writes.
struct Access {
  bool is_global;
  size_t index;
  bool reads;
  bool writes;
  bool sorts;
  const Location& where;
};
using AccessVisitor = std::function<void(const Access&)>;

/// These leave out what callees do.
void for_each_access(const Node& statement, const AccessVisitor& visit);
void for_each_access(const Routine& routine, const AccessVisitor& visit);

/// Whether a node's operand is run for its effects alone.
bool is_statement_operand(const Node& node, size_t operand);
bool is_assignment(Op op);
/// The effects of the operation itself, apart from its operands, its callee and the variables that it writes.
Effects own_effects(const Node& node);

/// Of all the natives that the script calls.
Needs needs_of(const Program& program);

/// What running something can do, its callees included.
struct Summary {
  Effects effects = pure;
  bool uses_globals = false;
  bool writes_globals = false;

  bool is_removable() const { return (effects & acts) == 0 && !writes_globals; }
  void merge(const Summary& other);
};

struct GlobalUse {
  bool writes = false;
  bool sorts = false;
  Location first_write;

  void merge(const GlobalUse& other);
};
using GlobalUses = std::map<size_t, GlobalUse>;

/// A snapshot: make a new one after changing the program.
class CallGraph {
 public:
  explicit CallGraph(const Program& program);

  const std::vector<size_t>& callees(size_t routine) const { return callees_[routine]; }
  /// The routines that handlers can reach, in groups that call each other, with callees before their callers.
  const std::vector<std::vector<size_t>>& components() const { return components_; }
  bool is_reachable(size_t routine) const { return component_of_[routine] != unreached; }
  bool is_recursive(size_t routine) const;

  const Summary& summary(size_t routine) const { return summaries_[routine]; }
  Summary summary(const Node& node) const;
  /// By global, in order.
  GlobalUses global_uses(const Node& statement) const;

 private:
  static constexpr size_t unreached = SIZE_MAX;

  void find_components();
  void summarise();
  void list_uses() const;
  void add_uses_below(std::vector<size_t> pending, GlobalUses& uses) const;

  const Program& program_;
  std::vector<std::vector<size_t>> callees_;
  std::vector<std::vector<size_t>> components_;
  std::vector<size_t> component_of_;
  std::vector<Summary> summaries_;
  /// By routine: the globals that it and its callees use, if they are few. Made when first needed.
  mutable std::vector<std::optional<GlobalUses>> short_lists_;
};

}  // namespace spile::ir
