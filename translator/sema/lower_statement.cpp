#include <fmt/core.h>

#include "ir/build.hpp"
#include "sema/lowerer.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

Node make(Op op, std::vector<Node> operands = {}) {
  return {op, Type::none, 0, std::move(operands)};
}

Node leave_unless(Node test) {
  return make(Op::branch, ir::list(std::move(test), ir::block(), make(Op::leave)));
}

/// A condition is also evaluated away from any hit, to arm and disarm its probe.
bool suits_condition(Op op) {
  return op == Op::number || op == Op::string || op == Op::global || op == Op::element || op == Op::contains ||
         op == Op::any_key || op == Op::unary || op == Op::binary || op == Op::select || op == Op::statistic ||
         op == Op::match;
}

}  // namespace

ir::Type to_ir_type(ast::TypeName type) {
  if (type == ast::TypeName::unspecified) return Type::unknown;
  return type == ast::TypeName::long_type ? Type::number : Type::string;
}

Lowerer::Lowerer(ProgramBuilder& builder, size_t routine, const probes::DerivedProbe* site)
    : builder_(builder), routine_index_(routine), routine_(builder.program().routines[routine]), site_(site) {
  for (size_t i = 0; i < routine_.parameter_count; i++) local_indices_[routine_.locals[i].name] = i;
  local_pointees_.resize(routine_.locals.size());
}

void Lowerer::lower_handler(const ast::Probe& probe, const std::vector<PathStep>& path) {
  std::vector<Node> parts;
  std::optional<Node> guard = site_->guard();
  depends_on_site_ = guard || builder_.has_contextual_functions();
  if (guard) parts.push_back(leave_unless(std::move(*guard)));
  parts.push_back(leave_unless(lower_conditions(path)));
  const auto test_count = static_cast<ptrdiff_t>(parts.size());

  const auto add = [&](size_t step, const ast::StatementPtr& body) {
    file_ = path[step].file;
    layer_ = static_cast<int>(path.size() - 1 - step);
    if (body) parts.push_back(statement(*body));
  };
  for (size_t step = path.size() - 1; step > 0; step--) add(step, path[step].alias->prologue);
  add(0, probe.body);
  for (size_t step = 1; step < path.size(); step++) add(step, path[step].alias->epilogue);
  routine_.body = ir::block(std::move(parts));
  if (!presets_.empty()) {
    Node presets = set_presets();
    routine_.body.operands.insert(routine_.body.operands.begin() + test_count, std::move(presets));
  }
  settle_probe_writes();
}

/// @probewrite left a number that holds its layer, with the variable's name as its detail.
void Lowerer::settle_probe_writes() {
  ir::walk_routine(routine_, [&](Node& part) {
    if (part.op != Op::number || !std::holds_alternative<std::string>(part.detail)) return;
    const auto write = outermost_write_.find(part.text());
    part.number = write != outermost_write_.end() && write->second > part.number ? 1 : 0;
    part.detail = {};
  });
}

Pointee Lowerer::lower_function(const ast::Statement& body, const ast::File& file) {
  file_ = &file;
  routine_.body = statement(body);
  settle_probe_writes();
  return result_;
}

void Lowerer::lower_native_wrapper(std::shared_ptr<const ir::Native> native) {
  const Type result = native->result;
  Node call(Op::native, result, 0, {}, std::move(native));
  for (size_t i = 0; i < routine_.parameter_count; i++) call.operands.emplace_back(Op::local, Type::unknown, i);
  routine_.body = ir::block(ir::list(make(Op::leave, ir::list(std::move(call)))));
  ir::walk(routine_.body, [&](Node& part) { part.where = routine_.where; });
}

Node Lowerer::lower_conditions(const std::vector<PathStep>& path) {
  Node all = ir::number(1);
  for (const PathStep& step : path) {
    if (!step.point->condition) continue;
    file_ = step.file;
    Node test = node(step.point->condition);
    ir::walk(test, [&](Node& part) {
      if (suits_condition(part.op) || (part.op == Op::unresolved && !part.detail.index())) return;
      part = fail({"bad-condition", "a probe's condition can only read globals",
                   "declare the variable global, or test this in the handler: if (!(...)) next"},
                  part.where, false);
    });
    all = ir::binary(BinaryOperator::logical_and, std::move(all), std::move(test));
  }
  return all;
}

Node Lowerer::statement(const ast::Statement& statement) {
  Node result;
  try {
    result = std::visit([&](const auto& form) { return lower(form, statement.where); }, statement.form);
  } catch (const Error& error) {
    builder_.diagnostics().error(builder_.program().with_trail(error.at(statement.where), routine_));
  }
  if (!result.where) result.where = statement.where;
  return result;
}

Node Lowerer::loop_body(const ast::Statement& body) {
  loop_depth_++;
  Node result = statement(body);
  loop_depth_--;
  return result;
}

Node Lowerer::lower(const ast::Block& form, const Location& /*where*/) {
  Node block = ir::block();
  for (const ast::StatementPtr& part : form.statements) block.operands.push_back(statement(*part));
  return block;
}

Node Lowerer::lower(const ast::Evaluate& form, const Location& /*where*/) {
  const auto* code = form.expression->as<ast::EmbeddedC>();
  return code ? embedded_expression(*code, false) : node(form.expression);
}

Node Lowerer::lower(const ast::If& form, const Location& /*where*/) {
  Node condition = node(form.condition);
  Node if_true = statement(*form.if_true);
  return make(Op::branch, ir::list(std::move(condition), std::move(if_true),
                                   form.if_false ? statement(*form.if_false) : ir::block()));
}

Node Lowerer::lower(const ast::For& form, const Location& where) {
  Node first = form.first ? node(form.first) : ir::block();
  Node condition = form.condition ? node(form.condition) : ir::number(1);
  Node body = loop_body(*form.body);
  Node loop =
      make(Op::loop, ir::list(std::move(condition), std::move(body), form.step ? node(form.step) : ir::block()));
  loop.where = where;
  return ir::block(ir::list(std::move(first), std::move(loop)));
}

Node Lowerer::each_bucket(const ast::Foreach& form, Node limit) {
  if (form.keys.size() != 1 || form.sort || !form.slice.empty()) {
    throw Error("bad-foreach", "a foreach over a histogram takes one key, and no order or slice",
                "write foreach (bucket in @hist_log(s))");
  }
  const ast::Operator& shape = *as_histogram(*form.collection);
  Node loop = histogram(shape, Op::each_bucket, Type::none);
  const Node key = written_variable(form.keys[0]);
  Node body = ir::block();
  if (form.value) {
    Node count = histogram(shape, Op::bucket, Type::number);
    count.operands.push_back(key);
    count.where = form.collection->where;
    body.operands.emplace_back(Op::assign, Type::unknown, 0, ir::list(written_variable(*form.value), std::move(count)));
  }
  body.operands.push_back(loop_body(*form.body));
  loop.operands = ir::list(std::move(body), std::move(limit), std::move(loop.operands[0]), key);
  return loop;
}

Node Lowerer::lower(const ast::Foreach& form, const Location& /*where*/) {
  Node limit = form.limit ? node(form.limit) : ir::number(INT64_MAX);
  if (as_histogram(*form.collection)) return each_bucket(form, std::move(limit));
  const auto* name = form.collection->as<ast::Variable>();
  if (!name) throw Error("bad-foreach", "foreach needs an array or a histogram", form.collection->where);
  const size_t global = array(name->name, form.keys.size(), form.collection->where);
  if (!form.slice.empty()) builder_.use_with_keys(global, form.slice.size(), form.collection->where);

  ir::Loop loop{.binds_value = form.value.has_value()};
  if (form.sort) choose_order(*form.sort, loop);
  Node slice = ir::block(keys(form.slice, true));
  Node variables = ir::block();
  for (const ast::Name& key : form.keys) variables.operands.push_back(written_variable(key));
  if (form.value) variables.operands.push_back(written_variable(*form.value));
  Node result(Op::each_element, Type::none, static_cast<int64_t>(global),
              ir::list(loop_body(*form.body), std::move(limit), std::move(slice), std::move(variables)),
              std::make_shared<const ir::Loop>(loop));
  result.where = form.collection->where;
  return result;
}

Node Lowerer::lower(const ast::Try& form, const Location& /*where*/) {
  Node attempt = make(Op::attempt, ir::list(statement(*form.body), ir::block()));
  if (form.message) attempt.operands.push_back(written_variable(*form.message));
  attempt.operands[1] = statement(*form.handler);
  return attempt;
}

Node Lowerer::lower(const ast::Delete& form, const Location& /*where*/) {
  const Location& where = form.target->where;
  Node erased;
  if (const auto* index = form.target->as<ast::Index>()) {
    erased = element(*index, where, true);
  } else if (const auto* name = form.target->as<ast::Variable>()) {
    // A bare name may be an array or a scalar.
    const std::optional<size_t> global = find_global(name->name);
    erased = global ? Node(Op::global, Type::unknown, static_cast<int64_t>(*global)) : variable(name->name, where);
  } else {
    throw Error("not-assignable", "only a variable, an array or its elements can be deleted", where);
  }
  erased.where = where;
  return make(Op::erase, ir::list(std::move(erased)));
}

Node Lowerer::lower(const ast::Return& form, const Location& /*where*/) {
  if (!form.value) return make(Op::leave);
  Value returned = value(*form.value);
  result_.merge(returned.pointee);
  return make(Op::leave, ir::list(std::move(returned.node)));
}

Node Lowerer::lower(ast::Jump jump, const Location& where) {
  if (jump == ast::Jump::next) return make(routine_.is_handler() ? Op::leave : Op::decline);
  if (loop_depth_ == 0) {
    throw Error("jump-outside-loop", fmt::format("'{}' belongs in a loop", where.text()), where,
                routine_.is_handler() ? "use 'next' to leave the handler" : "use 'return' to leave the function");
  }
  return make(jump == ast::Jump::break_loop ? Op::break_loop : Op::continue_loop);
}

}  // namespace spile::sema
