// Lowers the syntax tree of one handler or function to IR, for one site.
#pragma once

#include <span>
#include <unordered_map>

#include "sema/program_builder.hpp"

namespace spile::sema {

ir::Type to_ir_type(ast::TypeName type);
ir::Node lower_literal(const ast::Literal& literal);
/// print, sprintf and the rest, which are part of the language and not of a tapset.
const std::vector<std::string_view>& print_functions();
/// Whether embedded C has a comment that holds just `word`.
bool has_annotation(const std::string& code, std::string_view word);
Error needs_guru_mode(const std::string& what);

/// A mistake in the user's own code is reported at once, and lowering goes on. What depends on the probed program, and
/// anything in a tapset, becomes an `unresolved` node, which is an error only if it survives dead-code removal.
class Lowerer {
 public:
  Lowerer(ProgramBuilder& builder, size_t routine, const probes::DerivedProbe* site);

  void lower_handler(const ast::Probe& probe, const std::vector<PathStep>& path);
  /// Returns what is known of its result.
  Pointee lower_function(const ast::Statement& body, const ast::File& file);
  /// For a native that is one overload among several.
  void lower_native_wrapper(std::shared_ptr<const ir::Native> native);
  /// All the `if` conditions along a path, joined by &&.
  ir::Node lower_conditions(const std::vector<PathStep>& path);
  /// If not, the result serves every site of the same probe point.
  bool depends_on_site() const { return depends_on_site_; }

 private:
  struct Value {
    ir::Node node;
    Pointee pointee;
  };

  // lower_statement.cpp
  ir::Node statement(const ast::Statement& statement);
  ir::Node loop_body(const ast::Statement& body);
  ir::Node lower(const ast::Block& form, const Location& where);
  ir::Node lower(const ast::Evaluate& form, const Location& where);
  ir::Node lower(const ast::If& form, const Location& where);
  ir::Node lower(const ast::For& form, const Location& where);
  ir::Node lower(const ast::Foreach& form, const Location& where);
  ir::Node lower(const ast::Try& form, const Location& where);
  ir::Node lower(const ast::Delete& form, const Location& where);
  ir::Node lower(const ast::Return& form, const Location& where);
  ir::Node lower(ast::Jump jump, const Location& where);
  ir::Node each_bucket(const ast::Foreach& form, ir::Node limit);
  void settle_probe_writes();

  // lower_expression.cpp
  Value value(const ast::Expression& expression);
  ir::Node node(const ast::Expression& expression) { return value(expression).node; }
  ir::Node node(const ast::ExpressionPtr& expression) { return node(*expression); }
  Value script_value(const ast::Expression& expression);
  ir::Node fail(const Error& error, const Location& where, bool can_wait);
  Use use_at(const Location& where) const { return {file_, where, routine_index_, site_}; }
  size_t add_local(const std::string& name, const Location& where);
  std::optional<size_t> find_global(const std::string& name);
  ir::Node match(const ast::Match& form, const Location& where);
  ir::Node variable(const std::string& name, const Location& where);
  ir::Node written_variable(const ast::Name& name);
  Pointee& pointee_of(const ir::Node& variable);
  size_t array(const std::string& name, size_t key_count, const Location& where);
  std::vector<ir::Node> keys(const ast::Keys& keys, bool allows_slice);
  ir::Node element(const ast::Index& index, const Location& where, bool allows_slice);
  ir::Node target(const ast::Expression& expression);
  Value assign(const ast::Expression& target, std::optional<BinaryOperator> op, Value value, bool gives_old_value);
  Value call(const ast::Call& form, const Location& where);
  Value apply_operator(const ast::Operator& form, const Location& where);
  ir::Node embedded_expression(const ast::EmbeddedC& code, bool has_value = true);
  ir::Node has_bucket(const ast::Operator& shape, const ast::Keys& index);

  // lower_print.cpp
  ir::Node print(const ast::Call& form);
  ir::Node aggregate(const ast::Expression& expression);
  /// A node of kind `op` whose first operand is the histogram's aggregate.
  ir::Node histogram(const ast::Operator& form, ir::Op op, ir::Type type);
  static const ast::Operator* as_histogram(const ast::Expression& expression);
  static std::string literal_string(const ast::Expression& expression);
  static int64_t literal_number(const ast::Expression& expression);

  // lower_percentile.cpp
  /// `fraction` is a part, and perhaps the whole that it is of.
  ir::Node millionths(std::span<const ast::ExpressionPtr> fraction);
  void choose_order(const ast::Sort& sort, ir::Loop& loop);

  // lower_emit.cpp
  /// False if the script has a function of that name itself.
  bool is_emit(const ast::Call& form);
  ir::Node emit(const ast::Call& form);

  // lower_context.cpp
  bool is_context_access(const ast::Expression& expression);
  Value context_value(const ast::Expression& expression);
  Value assign_context(const ast::Expression& target, std::optional<BinaryOperator> op, Value value,
                       bool gives_old_value);
  ir::Node address_part(const ast::Expression& expression);
  /// Whether it is an argument of the probed system call, or an offset from one.
  bool is_user_address(const ast::Expression& expression);
  bool is_unassigned(const ir::Node& variable);
  ir::Node add_stand_in(const ast::Operator& form);
  debuginfo::ObjectPtr object(const ast::Expression& expression);
  debuginfo::ObjectPtr named_object(const ast::Operator& form);
  /// Null if the expression is a script's own value, which has no C type.
  debuginfo::ObjectPtr typed_object(const ast::Expression& expression);
  void require_kernel(const ast::Operator& form) const;
  const probes::DerivedProbe* consult_site();
  bool exists_only_at_entry(const ast::Expression& expression);
  Value entry_value(const ast::Expression& expression);
  ir::Node save_at_entry(ir::Node value, Location where);
  /// Has the function's entry save what an access to its result needs from there.
  ir::Node with_entry_values(ir::Node access);
  void warn_of_locals_at_entry();
  bool is_defined(const ast::Expression& expression);
  const ast::Expression& chosen_object(const ast::Operator& choice);

  // lower_enumerator.cpp
  /// The site's variable, or else the enumerator of that name.
  debuginfo::ObjectPtr site_variable(const std::string& name);
  const probes::DerivedProbe* site_unless_named(const std::string& module);
  ir::Node enumerator_name(const ast::Operator& form);

  // lower_preset.cpp
  std::optional<ir::Node> preset(const std::string& name, const Location& where);
  /// Inside @entry, where the handler's locals do not exist yet.
  std::optional<ir::Node> entry_preset(const std::string& name, const Location& where);
  /// Once the body is lowered. Returns what must run before it.
  ir::Node set_presets();

  ProgramBuilder& builder_;
  size_t routine_index_;
  ir::Routine& routine_;
  const probes::DerivedProbe* site_;
  const ast::File* file_ = nullptr;

  std::unordered_map<std::string, size_t> local_indices_;
  std::deque<Pointee> local_pointees_;
  /// A local, and the value that the site gives it.
  std::vector<std::pair<size_t, ir::Node>> presets_;
  /// By @__stand_in($name, EXPRESSION), which gives a second route to an alias's event the $variables of the first.
  /// Null for one that it lacks.
  std::unordered_map<std::string, const ast::Expression*> stand_ins_;
  bool is_at_entry_ = false;
  /// While a write's target is lowered: the assignments that must come first.
  std::optional<std::vector<ir::Node>> address_steps_;
  Pointee result_;
  bool depends_on_site_ = false;
  int loop_depth_ = 0;
  /// The innermost alias is layer 0, and the probe's own body the last.
  int layer_ = 0;
  std::unordered_map<std::string, int> outermost_write_;
};

}  // namespace spile::sema
