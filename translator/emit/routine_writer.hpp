// Writes one handler or function as C.
//
// Every operation gets its own C statement and temporary, which fixes the order of evaluation, and is followed by a
// test for failure if it can fail. Strings are in the context's frames. Numbers are C variables, up to a few of each
// kind, and the rest are in the frames too: however large a routine is, it takes little of the kernel's stack.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "emit/routine_facts.hpp"
#include "emit/unit.hpp"

namespace spile::emit {

/// A function's later parameters are at the start of its frame.
constexpr size_t max_c_parameters = 8;

/// What a routine's callers must provide for it and for its own callees.
struct RoutineNeeds {
  size_t frame_bytes = 0;
  /// The most work that it may have left unpaid when it returns.
  size_t unpaid_work = 0;
};

class RoutineWriter {
 public:
  /// `callees` has the needs of the routines that were written before: all callees but recursive ones.
  RoutineWriter(Unit& unit, size_t routine, const std::vector<RoutineNeeds>& callees);

  // These return the C body, with its braces.
  std::string write_function();
  std::string write_handler(bool is_at_entry);

  std::string signature() const;
  const RoutineNeeds& needs() const { return needs_; }
  size_t own_frame_bytes() const { return own_frame_bytes_; }
  /// How much a return probe keeps from its function's entry.
  size_t entry_bytes() const { return entry_bytes_; }

 private:
  /// A C expression that has no side effects.
  struct Value {
    enum class Kind { stable, variable_string, temporary_string };
    std::string code;
    Kind kind = Kind::stable;
    bool is_c_temporary = false;
  };
  using Values = std::vector<Value>;

  // routine_writer.cpp
  void line(const std::string& text);
  void open(const std::string& head = {});
  void close();
  std::string unique(const char* prefix) { return prefix + std::to_string(next_name_++); }
  size_t reserve(size_t bytes);
  /// Such code is made fast. The rest is made small, and so quick to compile.
  bool is_frequent() const { return unit_.plan().reach(index_).from_frequent; }
  std::string frame_variable(const std::string& type, size_t bytes);
  void settle_frame();
  void declare_locals(const ir::Node& body);
  void transfer_saved_locals(bool is_at_entry);
  void declare_locks(const ir::Node& body);
  void release_locks();
  void lock_before(const ir::Node& node);
  void rest_if_due();
  void write_overload_set();
  void write_embedded_call();
  std::string failure(const ir::Node& node) const;
  void fail_if(const std::string& condition, const std::string& raise, const ir::Node& node);

  // payments.cpp
  void owe(size_t work);
  void owe_for_string(const std::string& string, size_t passes = 1);
  std::string payment_fails(const std::string& more = {});
  void pay_if_due(const ir::Node& node);
  /// Follows every operation: tests whether it failed, and pays for it.
  void finish(const ir::Node& node, const Value& result);
  void charge(size_t actions, const ir::Node& node);
  void catch_error(const std::string& label, const std::string& message, const ir::Node& node);
  /// Where two paths meet, the one that has paid less counts.
  void join_path(size_t its_unpaid_work) { unpaid_work_ = std::max(unpaid_work_, its_unpaid_work); }

  // statements.cpp
  void statements(const ir::Node& body);
  void statement(const ir::Node& node);
  void branch(const ir::Node& node);
  void loop(const ir::Node& node);
  void loop_body(const ir::Node& loop, const ir::Node& body);
  bool may_rest_in(const ir::Node& loop) const;
  void each_element(const ir::Node& node);
  void each_bucket(const ir::Node& node);
  void attempt(const ir::Node& node);
  void erase(const ir::Node& target);
  void leave(const ir::Node& node);

  // expressions.cpp
  Value value(const ir::Node& node);
  Value compute(const ir::Node& node);
  /// For a value that must outlast the working out of others.
  Value hold(const Value& value, ir::Type type);
  /// With `must_copy`, none of the strings changes when a variable does.
  Values values(const std::vector<ir::Node>& nodes, bool must_copy = false, const ir::Node* then = nullptr);
  Value number(const std::string& code);
  Value new_string();
  Value copy(const Value& string);
  void store(const std::string& place, const Value& value, ir::Type type);
  std::string variable(const ir::Node& node) const;
  bool is_per_thread(const ir::Node& node) const;
  /// As variable(), for one that is about to be written.
  std::string written_variable(const ir::Node& node);
  /// An array of union stp_value.
  std::string pack(const std::vector<ir::Node>& nodes, const Values& values);
  /// These give a C call that returns a pointer to the element's value.
  std::string find(size_t array, const std::string& keys);
  std::string insert(size_t array, const std::string& keys);
  /// A C statement.
  std::string remove(size_t array, const std::string& keys);
  Value element(const ir::Node& node);
  Value binary(const ir::Node& node);
  static std::string arithmetic(const ir::Node& node, const std::string& left, const std::string& right);
  void check_divisor(const ir::Node& node, const std::string& divisor);
  Value choice(const ir::Node& node);
  Value or_else(const ir::Node& node);
  Value assignment(const ir::Node& node);
  Value assign_string_element(const ir::Node& node, const std::string& element, const Value& given);
  void add_sample(const ir::Node& target, const std::string& aggregate, const std::string& sample);
  void add_to_tally(const ir::Node& node, const std::string& element, const std::string& amount);
  bool adds_to_tally(size_t global) const { return is_frequent() && unit_.plan().facts(global).is_tally; }
  std::string aggregate(const ir::Node& node);
  std::string aggregate(const ir::Node& node, const Values& key_values);
  Value read_aggregate(const ir::Node& node);
  Value metric(const ir::Node& node);
  Value call(const ir::Node& node);
  /// Calls `function`, with a buffer after the `leading` arguments if the result is a string.
  Value invoke(const std::string& function, ir::Type result, std::vector<std::string> leading, const Values& arguments,
               const Value& buffer);
  Value call_routine(size_t callee, const Values& arguments, const Value& buffer);

  // printing.cpp
  Value format(const ir::Node& node);
  void print_generally(const ir::Node& node, const std::vector<ir::FormatPiece>& pieces, const Values& arguments,
                       const Value& result);
  void print_directly(const std::vector<ir::FormatPiece>& pieces, const Values& arguments);

  Unit& unit_;
  size_t index_;
  const ir::Routine& routine_;
  const std::vector<RoutineNeeds>& callees_;

  std::string text_;
  size_t depth_ = 0;
  size_t next_name_ = 0;
  std::vector<std::string> locals_;
  size_t frame_used_ = 0;
  size_t own_frame_bytes_ = 0;
  size_t entry_bytes_ = 0;
  RoutineNeeds needs_;
  size_t unpaid_work_ = 0;
  size_t temporaries_held_ = 0;
  size_t words_packed_on_stack_ = 0;

  std::string on_failure_ = "out";
  std::vector<std::string> continue_labels_;
  std::vector<size_t> walked_arrays_;  ///< Of the enclosing loops in which the handler may rest.
  bool has_locks_ = false;
  bool locks_stripe_ = false;
  bool gathers_ = false;
  bool is_surely_locked_ = false;
};

}  // namespace spile::emit
