// Writes one routine as portable code. It calls the runtime as emit/routine_writer.hpp has generated C do, and pays for
// its work at the same points, so a script meets its limits in the same place under either runtime.
#pragma once

#include "bpf/assembler.hpp"
#include "bpf/tables.hpp"

namespace spile::bpf {

/// What its callers must know of a routine.
struct Callee {
  int64_t function = 0;
  size_t stack_bytes = 0;  ///< With those that it calls.
  size_t unpaid_work = 0;
};

/// Of a native or a primitive. Those that generated C has inline, the runtime for BPF has under a name of its own.
std::string symbol_for(const ir::Node& operation, const RuntimeObjects& runtime);

/// Where a number is, or the address of a string.
struct Value {
  enum class Place { constant, in_slot, of_slot, in_context };
  /// A variable string may change before it is used, and a temporary one may be changed.
  enum class Kind { stable, variable_string, temporary_string };
  Place place = Place::constant;
  int64_t number = 0;
  Kind kind = Kind::stable;
};

class Writer : Assembler {
 public:
  Writer(Tables& tables, size_t routine, const std::vector<Callee>& callees, portable::Function& function);

  void write_handler(bool is_at_entry);
  void write_function();

  size_t own_stack_bytes() const { return frame_bytes_; }
  size_t stack_bytes() const { return frame_bytes_ + callees_stack_; }
  size_t unpaid_work() const { return most_unpaid_; }
  size_t entry_bytes() const { return entry_bytes_; }

 private:
  using Values = std::vector<Value>;
  struct LoopLabels {
    int64_t next, end;
  };
  /// Out of line: notes where an error came, and goes on to `handler`.
  struct Failure {
    int64_t label, handler, place;
    bool is_users;
    const char* raise;
  };
  static constexpr Value context{Value::Place::in_context};

  // writer.cpp: the frame, calls and failures.
  static Value known(int64_t number) { return {Value::Place::constant, number}; }
  int64_t reserve(size_t bytes);
  Value new_slot() { return {Value::Place::in_slot, reserve(sizeof(int64_t))}; }
  Value new_string();
  void fetch(Register to, const Value& value);
  Value keep(Register from = reg::a0);
  void call(int64_t function, const Values& arguments);
  void call(const std::string& symbol, const Values& arguments);
  Value call_for_number(const std::string& symbol, const Values& arguments);
  void jump_if(Condition condition, const Value& value, int64_t label);
  int64_t failure(const ir::Node& node, const char* raise = nullptr);
  void fail_unless(Register success, const ir::Node& node);
  void fail_if_failed(const ir::Node& node);
  void open_frame(const ir::Node& body);
  void close_frame();
  void declare_locals(const ir::Node& body);
  void transfer_saved_locals(bool is_at_entry);
  void lock_before(const ir::Node& node);
  void write_overload_set(Values arguments);

  // payments.cpp
  void owe(size_t work) { unpaid_work_ += work; }
  void owe_for_string(const Value& string, size_t passes = 1);
  void spend(size_t counter, const ir::Node& node);
  void pay(const ir::Node& node, const Value* made_text = nullptr);
  void pay_if_due(const ir::Node& node);
  void finish(const ir::Node& node, const Value& result);
  void charge(size_t actions, const ir::Node& node);
  void catch_error(int64_t label, const Value& message, const ir::Node& node);
  void join_path(size_t unpaid_in_other) { unpaid_work_ = std::max(unpaid_work_, unpaid_in_other); }

  // statements.cpp
  void statements(const ir::Node& body);
  void statement(const ir::Node& node);
  void choose(const ir::Node& node);
  void loop_body(const ir::Node& loop, const ir::Node& body, int64_t end);
  void loop(const ir::Node& node);
  void each_element(const ir::Node& node);
  void each_bucket(const ir::Node& node);
  void attempt(const ir::Node& node);
  void erase(const ir::Node& target);

  // variables.cpp. A variable is given as the address of its number, string or aggregate.
  Value variable(const ir::Node& node);
  Value written_variable(const ir::Node& node);
  Value array(size_t global);
  Value read(const Value& address);
  void assign(const Value& address, const Value& value, ir::Type type);
  Value copy(const Value& string);
  Value pack(const std::vector<ir::Node>& nodes, const Values& values);
  Value look_up(const char* how, size_t global, const Value& keys);
  Value element(const ir::Node& node);
  Value contains(const ir::Node& node);
  Value assignment(const ir::Node& node);
  Value assign_string_element(const ir::Node& node, const Value& element, const Value& given);
  void add_sample(const ir::Node& target, const Value& aggregate, const Value& sample);
  void add_to_tally(const ir::Node& node, const Value& element, const Value& amount);
  Value aggregate(const ir::Node& node, const Values& keys);
  Value read_aggregate(const ir::Node& node);

  // expressions.cpp
  Value value(const ir::Node& node);
  Values values(const std::vector<ir::Node>& nodes, bool must_copy = false, const ir::Node* then = nullptr);
  Value compute(const ir::Node& node);
  Value unary_operation(const ir::Node& node);
  Value binary_operation(const ir::Node& node);
  Value short_circuit(const ir::Node& node);
  void check_divisor(const ir::Node& node, const Value& divisor);
  Value arithmetic(BinaryOperator op, const Value& left, const Value& right);
  Value new_result(ir::Type type);
  void set_result(const Value& result, const ir::Node& from);
  Value choice(const ir::Node& node);
  Value or_else(const ir::Node& node);
  Value format(const ir::Node& node);
  Value metric(const ir::Node& node);
  Value invocation(const ir::Node& node);

  bool is_frequent() const { return plan_.reach(index_).from_frequent; }
  bool adds_to_tally(size_t global) const;

  Tables& tables_;
  emit::Unit& unit_;
  const plan::Plan& plan_;
  size_t index_;
  const ir::Routine& routine_;
  const std::vector<Callee>& callees_;
  portable::Function& function_;

  Values locals_;
  Value result_;
  int64_t link_slot_ = 0;
  size_t frame_used_ = 0, frame_bytes_ = 0, callees_stack_ = 0, entry_bytes_ = 0;
  /// The instructions that reach past the frame, whose size is not known until the end.
  std::vector<size_t> past_frame_;
  int64_t out_, on_failure_;
  std::vector<Failure> failures_;
  std::vector<LoopLabels> loops_;
  size_t unpaid_work_ = 0, most_unpaid_ = 0;

  Values lock_arguments_;
  Value is_locked_;
  bool gathers_ = false, is_surely_locked_ = false;
};

}  // namespace spile::bpf
