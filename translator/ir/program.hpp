// A whole script in IR: what the semantic pass makes and the emitter reads.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "ir/node.hpp"
#include "ir/site.hpp"

namespace spile::ir {

/// With a step of 0 it is logarithmic.
struct Histogram {
  int64_t low = 0;
  int64_t high = 0;
  int64_t step = 0;

  bool operator==(const Histogram&) const = default;
  int64_t bucket_count() const;
};

/// How a foreach runs. Its variables are the keys, and then the value if `binds_value`.
struct Loop {
  static constexpr int unsorted = -1;

  int column = unsorted;  ///< 0 is the value, and keys count from 1.
  bool is_descending = false;
  std::optional<Statistic> statistic;
  int64_t millionths = 0;  ///< Of a percentile.
  bool binds_value = false;
};

struct Variable {
  std::string name;
  Location where;
  Type type = Type::unknown;
};

struct Local : Variable {
  bool is_saved = false;  ///< Holds an @entry value: set at the function's entry, and read at its return.
};

struct Global : Variable {
  std::vector<Type> keys;  ///< Empty for a scalar.
  bool wraps = false;
  bool is_per_thread = false;
  std::optional<int64_t> capacity;
  std::optional<Node> initial_value;
  bool is_reported = false;  ///< Written but never read, so it is printed at exit.
  bool is_used = true;
};

struct EmbeddedCode {
  std::string code;
  Location where;
};

/// The body of a function that is written in C.
struct EmbeddedBody : EmbeddedCode {
  bool is_expression = false;
  bool is_pure = false;
  std::vector<size_t> globals_read, globals_written;
};

/// A probe handler or a function.
struct Routine {
  enum class Kind {
    handler,
    life_handler,  ///< Runs when no other handler can, so it takes no locks.
    function,
    embedded_function,
    overload_set,  ///< Calls each of `overloads` until one does not decline.
  };

  bool is_handler() const { return kind == Kind::handler || kind == Kind::life_handler; }

  Kind kind = Kind::handler;
  std::string name;
  Location where;
  Type result = Type::unknown;
  size_t parameter_count = 0;  ///< They are the first locals.
  std::vector<Local> locals;
  Node body;
  Node entry_body;  ///< Of a return probe: runs when the function is entered.
  EmbeddedBody embedded;
  std::vector<size_t> overloads;
  bool is_used = true;
  bool is_second_route = false;  ///< Of a handler whose alias uses @__stand_in.

  /// How the script came to need it: through these aliases, or by this call from `first_caller`.
  std::vector<Note> trail;
  std::optional<size_t> first_caller;
};

struct Probe {
  Site site;
  std::string name;  ///< pn()
  Location where;
  size_t handler = 0;
  std::optional<size_t> condition;
};

struct Program {
  std::deque<Global> globals;
  std::deque<Routine> routines;
  std::vector<Probe> probes;
  std::vector<EmbeddedCode> embedded_blocks;
  size_t condition_count = 0;
  std::optional<size_t> condition_updater;  ///< A handler that sets every condition.

  /// If the diagnostic's place is in a tapset, adds the calls and aliases that lead back to the user's own line.
  Diagnostic with_trail(Diagnostic diagnostic, const Routine& routine) const;
};

/// "long", "string" and so on.
const char* type_name(Type type);
/// "@count" and so on.
const char* statistic_name(Statistic statistic);
std::optional<Statistic> find_statistic(std::string_view name);

/// Calls `visit` on every node of a routine.
template <typename RoutineType, typename Visit>
void walk_routine(RoutineType& routine, const Visit& visit) {
  walk(routine.entry_body, visit);
  walk(routine.body, visit);
}

}  // namespace spile::ir
