#include <fmt/core.h>

#include <algorithm>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "ir/build.hpp"
#include "ir/regex.hpp"
#include "probes/queries.hpp"
#include "sema/lowerer.hpp"
#include "sema/whole_arrays.hpp"
#include "syntax/printer.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

/// Nodes that already have a place were lowered from expressions of their own.
void place(Node& node, const Location& where) {
  if (node.where) return;
  node.where = where;
  for (Node& operand : node.operands) place(operand, where);
}

int64_t as_number(size_t index) {
  return static_cast<int64_t>(index);
}

}  // namespace

Node lower_literal(const ast::Literal& literal) {
  const auto* number = std::get_if<int64_t>(&literal);
  return number ? ir::number(*number) : ir::string(std::get<std::string>(literal));
}

Error needs_guru_mode(const std::string& what) {
  return {"needs-guru", what + " is allowed only in guru mode",
          "add -g if you trust this script: guru mode can change and crash the system"};
}

Node Lowerer::fail(const Error& error, const Location& where, bool can_wait) {
  Node result(Op::unresolved, Type::unknown);
  result.where = where;
  if (can_wait) {
    result.detail = std::make_shared<const Diagnostic>(error.at(where));
  } else {
    builder_.diagnostics().error(builder_.program().with_trail(error.at(where), routine_));
  }
  return result;
}

Lowerer::Value Lowerer::value(const ast::Expression& expression) {
  const bool is_context = is_context_access(expression);
  Value result;
  try {
    result = is_context ? context_value(expression) : script_value(expression);
  } catch (const Error& error) {
    result.node = fail(error, expression.where, is_context || !expression.where.in_user_code());
    result.node.number = is_context ? 1 : 0;
    if (is_context) result.pointee.failure = std::make_shared<const Diagnostic>(error.at(expression.where));
  }
  if (is_context || expression.as<ast::Variable>())
    builder_.clues().note(expression.where, site_, result.pointee.object);
  place(result.node, expression.where);
  return result;
}

Lowerer::Value Lowerer::script_value(const ast::Expression& expression) {
  const Location& where = expression.where;
  return std::visit(
      Overloaded{
          [&](const ast::Constant& form) { return Value{lower_literal(form.value)}; },
          [&](const ast::Variable& form) {
            if (std::optional<Node> early = is_at_entry_ ? entry_preset(form.name, where) : std::nullopt)
              return Value{std::move(*early)};
            Node found = variable(form.name, where);
            const Pointee pointee = pointee_of(found);
            return Value{std::move(found), pointee};
          },
          [&](const ast::Unary& form) { return Value{ir::unary(form.op, node(form.operand))}; },
          [&](const ast::Binary& form) {
            Node left = node(form.left);
            return Value{ir::binary(form.op, std::move(left), node(form.right))};
          },
          [&](const ast::Assignment& form) {
            Value assigned = value(*form.value);
            assigned.pointee.is_user_address = is_user_address(*form.value);
            return assign(*form.target, form.op, std::move(assigned), false);
          },
          [&](const ast::Step& form) { return assign(*form.target, form.op, {ir::number(1)}, !form.is_prefix); },
          [&](const ast::Sample& form) {
            Node into = aggregate(*form.target);
            return Value{{Op::sample, Type::number, 0, ir::list(std::move(into), node(form.value))}};
          },
          [&](const ast::Conditional& form) {
            Node condition = node(form.condition);
            Value if_true = value(*form.if_true);
            Value if_false = value(*form.if_false);
            Pointee either = if_true.pointee;
            either.merge(if_false.pointee);
            if (condition.op == Op::number) either = condition.number != 0 ? if_true.pointee : if_false.pointee;
            return Value{ir::select(std::move(condition), std::move(if_true.node), std::move(if_false.node)), either};
          },
          [&](const ast::Index& form) {
            const ast::Operator* shape = as_histogram(*form.base);
            if (!shape) {
              Node found = element(form, where, false);
              const Pointee pointee = pointee_of(found);
              return Value{std::move(found), pointee};
            }
            if (form.keys.size() != 1)
              throw Error("inconsistent-arity", "a histogram takes one index, the bucket's number");
            Node bucket = histogram(*shape, Op::bucket, Type::number);
            bucket.operands.push_back(keys(form.keys, false)[0]);
            return Value{std::move(bucket)};
          },
          [&](const ast::Membership& form) {
            if (form.histogram) return Value{has_bucket(*as_histogram(*form.histogram), form.keys)};
            const size_t global = array(form.array.text, form.keys.size(), form.array.where);
            return Value{{Op::contains, Type::number, as_number(global), keys(form.keys, true)}};
          },
          [&](const ast::Match& form) { return Value{match(form, where)}; },
          [&](const ast::Call& form) { return call(form, where); },
          [&](const ast::Operator& form) { return apply_operator(form, where); },
          [&](const ast::EmbeddedC& form) { return Value{embedded_expression(form)}; },
          [&](const auto& /*context_access*/) { return context_value(expression); },
      },
      expression.form);
}

size_t Lowerer::add_local(const std::string& name, const Location& where) {
  routine_.locals.push_back({{name, where}});
  local_pointees_.emplace_back();
  return local_indices_[name] = routine_.locals.size() - 1;
}

std::optional<size_t> Lowerer::find_global(const std::string& name) {
  if (local_indices_.contains(name)) return std::nullopt;
  return builder_.find_global(name, file_, !routine_.is_handler());
}

Node Lowerer::match(const ast::Match& form, const Location& where) {
  const auto regex = std::make_shared<const ir::Regex>(ir::compile_regex(form.pattern));
  if (regex->needless_escape != 0 && where.in_user_code()) {
    builder_.diagnostics().warning(
        {"regex-escape", fmt::format("in a regular expression, \\{0} only matches '{0}'", regex->needless_escape),
         where, "use a class such as [[:digit:]], [[:alnum:]_] or [[:space:]]; there are no back-references"});
  }
  Node test(Op::match, Type::number, 0, ir::list(node(form.subject)), regex);
  return form.is_negated ? ir::unary(UnaryOperator::logical_not, std::move(test)) : std::move(test);
}

Node Lowerer::has_bucket(const ast::Operator& shape, const ast::Keys& index) {
  if (index.size() != 1) throw Error("inconsistent-arity", "a histogram takes one index, the bucket's number");
  const int64_t count = histogram(shape, Op::bucket, Type::number).get<ir::Histogram>().bucket_count();
  // As unsigned numbers, so that the index is worked out once.
  Node shifted = ir::binary(BinaryOperator::bit_xor, keys(index, false)[0], ir::number(INT64_MIN));
  Node is_in_range = ir::binary(BinaryOperator::less, std::move(shifted), ir::number(INT64_MIN + count));
  Node samples(Op::statistic, Type::number, static_cast<int64_t>(ir::Statistic::count),
               ir::list(aggregate(*shape.arguments[0])));
  return ir::binary(BinaryOperator::logical_and, std::move(is_in_range), std::move(samples));
}

Node Lowerer::variable(const std::string& name, const Location& where) {
  Node result(Op::local, Type::unknown);
  result.where = where;
  if (const std::optional<size_t> global = find_global(name)) {
    builder_.use_with_keys(*global, 0, where);
    result.op = Op::global;
    result.number = as_number(*global);
  } else {
    const auto local = local_indices_.find(name);
    const bool is_new = local == local_indices_.end();
    result.number = as_number(is_new ? add_local(name, where) : local->second);
    if (std::optional<Node> initial = is_new ? preset(name, where) : std::nullopt)
      presets_.emplace_back(result.index(), std::move(*initial));
  }
  return result;
}

Node Lowerer::written_variable(const ast::Name& name) {
  outermost_write_[name.text] = std::max(outermost_write_[name.text], layer_);
  return variable(name.text, name.where);
}

Pointee& Lowerer::pointee_of(const Node& variable) {
  return variable.op == Op::local ? local_pointees_[variable.index()] : builder_.global_pointee(variable.index());
}

size_t Lowerer::array(const std::string& name, size_t key_count, const Location& where) {
  const std::optional<size_t> global = find_global(name);
  if (!global && outermost_write_.contains(name)) {
    throw Error("not-an-array", fmt::format("'{}' is used as an array, but is a local that holds one value", name),
                where,
                fmt::format("stringat({0}, N) is a byte of a string, and @cast({0}, \"TYPE\")[N] an element behind a "
                            "pointer; an array is a global of its own",
                            name));
  }
  if (!global) {
    NearNames near(name);
    for (const std::string_view known : builder_.library().names(library::Kind::global)) near.consider(known);
    throw Error("array-not-global", fmt::format("'{}' is used as an array, but is not a global", name), where,
                near.hint(fmt::format("arrays must be global: add 'global {}'", name)));
  }
  builder_.use_with_keys(*global, key_count, where);
  return *global;
}

std::vector<Node> Lowerer::keys(const ast::Keys& keys, bool allows_slice) {
  std::vector<Node> result;
  for (const ast::ExpressionPtr& key : keys) {
    if (!key && !allows_slice) throw Error("bad-slice", "'*' can stand for a key only in foreach, 'in' and delete");
    result.push_back(key ? node(key) : Node(Op::any_key, Type::unknown));
  }
  return result;
}

Node Lowerer::element(const ast::Index& index, const Location& where, bool allows_slice) {
  const auto* name = index.base->as<ast::Variable>();
  if (!name) throw Error("not-assignable", "this is not an element of an array", where);
  const size_t global = array(name->name, index.keys.size(), where);
  Node result(Op::element, Type::unknown, as_number(global), keys(index.keys, allows_slice));
  result.where = where;
  return result;
}

Node Lowerer::target(const ast::Expression& expression) {
  if (const auto* name = expression.as<ast::Variable>()) return written_variable({name->name, expression.where});
  if (const auto* index = expression.as<ast::Index>()) return element(*index, expression.where, false);
  throw Error("not-assignable", "only a variable or an element of an array can be assigned", expression.where,
              "to compare, use '=='");
}

Lowerer::Value Lowerer::assign(const ast::Expression& target, std::optional<BinaryOperator> op, Value value,
                               bool gives_old_value) {
  if (is_context_access(target)) return assign_context(target, op, std::move(value), gives_old_value);
  Node into = this->target(target);
  if (op) {
    return {{gives_old_value ? Op::post_step : Op::update, Type::unknown, static_cast<int64_t>(*op),
             ir::list(std::move(into), std::move(value.node))}};
  }
  pointee_of(into).merge(value.pointee);
  if (into.op == Op::local) pointee_of(into).is_user_address = value.pointee.is_user_address;
  return {{Op::assign, Type::unknown, 0, ir::list(std::move(into), std::move(value.node))}, value.pointee};
}

Lowerer::Value Lowerer::call(const ast::Call& form, const Location& where) {
  const std::vector<std::string_view>& builtins = print_functions();
  if (std::find(builtins.begin(), builtins.end(), form.name) != builtins.end()) return {print(form)};
  if (is_emit(form)) return {emit(form)};
  std::vector<Node> arguments;
  arguments.reserve(form.arguments.size());
  for (const ast::ExpressionPtr& argument : form.arguments) arguments.push_back(node(argument));
  // No declared function can take an aggregate.
  if (arguments.size() == 1 && (form.name == "__metric_survey" || form.name == "__metric_value")) {
    const ir::MetricStep step = form.name == "__metric_survey" ? ir::MetricStep::survey : ir::MetricStep::value;
    return {{Op::metric, Type::number, static_cast<int64_t>(step), std::move(arguments)}};
  }
  const Callee callee = builder_.find_function(form.name, arguments.size(), use_at(where));
  if (callee.native) return {{Op::native, callee.native->result, 0, std::move(arguments), callee.native}};
  return {{Op::call, Type::unknown, as_number(callee.routine), std::move(arguments)}, {nullptr, callee.routine}};
}

Lowerer::Value Lowerer::apply_operator(const ast::Operator& form, const Location& where) {
  const ast::Expression& first = *form.arguments[0];
  if (const std::optional<ir::Statistic> statistic = ir::find_statistic(form.name)) {
    const auto* bare = statistic == ir::Statistic::count ? first.as<ast::Variable>() : nullptr;
    const std::optional<size_t> global = bare ? find_global(bare->name) : std::nullopt;
    Node result(Op::statistic, Type::number, static_cast<int64_t>(*statistic),
                ir::list(global ? global_of_any_shape(*global, first.where) : aggregate(first)));
    if (statistic == ir::Statistic::percentile) {
      result.operands.push_back(millionths(std::span(form.arguments).subspan(1)));
    } else if (form.arguments.size() > 1) {
      // @variance is exact here, so the bits of precision that a script may ask for change nothing.
      literal_number(*form.arguments[1]);
    }
    return {std::move(result)};
  }
  if (form.name == "@__stand_in") return {add_stand_in(form)};
  if (form.name == "@defined") return {ir::number(is_defined(first) ? 1 : 0)};
  if (form.name == "@choose_defined") return value(*form.arguments[is_defined(first) ? 0 : 1]);
  if (form.name == "@probewrite") return {{Op::number, Type::number, layer_, {}, syntax::print(first)}};
  if (form.name == "@entry") return entry_value(first);
  if (form.name == "@enumname") {
    try {
      return {enumerator_name(form)};
    } catch (const Error& error) {
      // Like a $variable, it depends on the probed program, so @defined can test it.
      return {fail(error, where, true)};
    }
  }
  if (form.name == "@const") {
    const std::string name = literal_string(first);
    const std::string headers = form.arguments.size() > 1 ? literal_string(*form.arguments[1]) : "";
    // Trusted code may give any expression, over whatever its own C defines.
    const bool is_trusted = builder_.options().guru_mode || where.file->origin() != Origin::user;
    if (is_trusted && headers.empty()) return {embedded_expression({"/* pure */ " + name, where})};
    if (headers.empty() && !is_identifier(name)) throw needs_guru_mode("@const of anything but one name");
    try {
      return {ir::number(
          probes::header_constant(builder_.targets(), name, headers, builder_.options().backend.has_kernel))};
    } catch (const Error& error) {
      return {fail(error, where, true)};
    }
  }
  if (form.name == "@perf") literal_string(first);
  // The rest are functions of the tapsets under other names.
  static const std::map<std::string, std::string> functions{{"@perf", "__perf_counter"},
                                                            {"@kderef", "__kernel_unsigned"},
                                                            {"@uderef", "__user_unsigned"},
                                                            {"@kregister", "__dwarf_register"},
                                                            {"@uregister", "__dwarf_register"}};
  if (const auto function = functions.find(form.name); function != functions.end()) {
    return call({function->second, form.arguments}, where);
  }
  throw Error("bad-histogram", "a histogram can only be printed, indexed or iterated over",
              fmt::format("write print({}(...)), or use sprint for a string", form.name));
}

Node Lowerer::embedded_expression(const ast::EmbeddedC& code, bool has_value) {
  std::vector<std::string> parameters;
  std::vector<Node> arguments;
  for (size_t i = 0; i < routine_.locals.size(); i++) {
    if (!contains(code.code, "STAP_ARG_" + routine_.locals[i].name)) continue;
    parameters.push_back(routine_.locals[i].name);
    arguments.emplace_back(Op::local, Type::unknown, i);
  }
  Type type = has_annotation(code.code, "string") ? Type::string : Type::number;
  if (!has_value) type = Type::none;
  const size_t routine = builder_.add_embedded_expression(code, type, parameters, use_at(code.where));
  return {Op::call, type, as_number(routine), std::move(arguments)};
}

}  // namespace spile::sema
