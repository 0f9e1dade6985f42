// Writes one handler or function as C.
//
// Every operation gets its own C statement and temporary, which fixes the order of evaluation, and is followed by a
// test for failure if it can fail. Numbers are C variables. Strings are in the context's frames.
#pragma once

#include <string>
#include <vector>

#include "emit/unit.hpp"

namespace spile::emit {

class RoutineWriter {
 public:
  /// `frame_bytes` has the needs of the routines that were written before: all callees but recursive ones.
  RoutineWriter(Unit& unit, size_t routine, const std::vector<size_t>& frame_bytes);

  // These return the C body, with its braces.
  std::string write_function();
  std::string write_handler(bool is_at_entry);

  std::string signature() const;
  /// Of this routine alone, and with its callees.
  size_t own_frame_bytes() const { return own_frame_bytes_; }
  size_t total_frame_bytes() const { return std::max(own_frame_bytes_, total_frame_bytes_); }
  /// How much a return probe keeps from its function's entry.
  size_t entry_bytes() const { return entry_bytes_; }

 private:
  /// A C expression that has no side effects.
  struct Value {
    enum class Kind { stable, variable_string, temporary_string };
    std::string code;
    Kind kind = Kind::stable;
  };
  using Values = std::vector<Value>;

  // routine_writer.cpp
  void line(const std::string& text);
  void open(const std::string& head = {});
  void close();
  std::string unique(const char* prefix) { return prefix + std::to_string(next_name_++); }
  size_t reserve(size_t bytes);
  /// Such code is made fast. The rest is made small, and so quick to compile.
  bool is_frequent() const { return unit_.reach(index_).from_frequent; }
  void declare_locals(const ir::Node& body);
  void transfer_saved_locals(bool is_at_entry);
  void declare_locks(const ir::Node& body);
  void release_locks();
  void lock_before(const ir::Node& node);
  void write_overload_set();
  void write_embedded_call();
  std::string failure(const ir::Node& node) const;
  void check(const ir::Node& node);
  void fail_if(const std::string& condition, const std::string& raise, const ir::Node& node);

  // statements.cpp
  void statements(const ir::Node& body);
  void statement(const ir::Node& node);
  void charge(size_t actions, const ir::Node& node);
  void branch(const ir::Node& node);
  void loop(const ir::Node& node);
  void loop_body(const ir::Node& loop, const ir::Node& body);
  void each_element(const ir::Node& node);
  void each_bucket(const ir::Node& node);
  void attempt(const ir::Node& node);
  void erase(const ir::Node& target);
  void leave(const ir::Node& node);

  // expressions.cpp
  Value value(const ir::Node& node);
  /// With `must_copy`, none of the strings changes when a variable does.
  Values values(const std::vector<ir::Node>& nodes, bool must_copy = false, const ir::Node* then = nullptr);
  Value number(const std::string& code);
  Value new_string();
  Value copy(const Value& string);
  void store(const std::string& place, const Value& value, ir::Type type);
  std::string variable(const ir::Node& node) const;
  /// An array of union stp_value.
  std::string pack(const std::vector<ir::Node>& nodes, const Values& values);
  static unsigned wildcards(const std::vector<ir::Node>& keys);
  /// These give a C call that returns a pointer to the element's value.
  std::string find(size_t array, const std::string& keys);
  std::string insert(size_t array, const std::string& keys);
  Value element(const ir::Node& node);
  Value binary(const ir::Node& node);
  static std::string arithmetic(const ir::Node& node, const std::string& left, const std::string& right);
  void check_divisor(const ir::Node& node, const std::string& divisor);
  Value choice(const ir::Node& node);
  Value or_else(const ir::Node& node);
  Value assignment(const ir::Node& node);
  void add_to_tally(const ir::Node& node, const std::string& element, const std::string& amount);
  bool adds_to_tally(size_t global) const { return is_frequent() && unit_.facts(global).is_tally; }
  std::string aggregate(const ir::Node& node);
  std::string aggregate(const ir::Node& node, const Values& key_values);
  Value read_aggregate(const ir::Node& node);
  Value call(const ir::Node& node);
  /// Calls `function`, with a buffer after the `leading` arguments if the result is a string.
  Value invoke(const std::string& function, ir::Type result, std::vector<std::string> leading, const Values& arguments,
               const Value& buffer);
  void note_callee(size_t callee);

  // printing.cpp
  Value format(const ir::Node& node);
  void print_directly(const std::vector<ir::FormatPiece>& pieces, const Values& arguments);

  Unit& unit_;
  size_t index_;
  const ir::Routine& routine_;
  const std::vector<size_t>& frame_bytes_;

  std::string text_;
  size_t depth_ = 0;
  size_t next_name_ = 0;
  std::vector<std::string> locals_;
  size_t frame_used_ = 0;
  size_t own_frame_bytes_ = 0;
  size_t total_frame_bytes_ = 0;
  size_t entry_bytes_ = 0;

  std::string on_failure_ = "out";
  std::vector<std::string> continue_labels_;
  bool has_locks_ = false;
  bool gathers_ = false;
  bool is_surely_locked_ = false;
};

}  // namespace spile::emit
