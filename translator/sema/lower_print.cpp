// The print family, and the aggregates and histograms that it shows.
#include <fmt/core.h>

#include "base/text.hpp"
#include "ir/build.hpp"
#include "ir/format.hpp"
#include "sema/lowerer.hpp"
#include "sema/whole_arrays.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

constexpr int64_t max_buckets = 4096;

ir::Format format_by_types(size_t count, const std::string& separator, bool ends_line) {
  ir::Format format;
  for (size_t i = 0; i < count; i++) format.pieces.push_back({i > 0 ? separator : "", ir::FormatPiece::by_type});
  if (ends_line) format.pieces.push_back({"\n"});
  return format;
}

}  // namespace

const std::vector<std::string_view>& print_functions() {
  static const std::vector<std::string_view> names{"print",  "println",  "printd",  "printdln",  "printf", "print_char",
                                                   "sprint", "sprintln", "sprintd", "sprintdln", "sprintf"};
  return names;
}

std::string Lowerer::literal_string(const ast::Expression& expression) {
  const auto* constant = expression.as<ast::Constant>();
  const auto* text = constant ? std::get_if<std::string>(&constant->value) : nullptr;
  if (!text) throw Error("not-literal", "this must be a string literal", expression.where);
  return text->substr(0, text->find('\0'));
}

int64_t Lowerer::literal_number(const ast::Expression& expression) {
  const auto* sign = expression.as<ast::Unary>();
  if (sign && sign->op == UnaryOperator::negate) {
    return static_cast<int64_t>(0 - static_cast<uint64_t>(literal_number(*sign->operand)));
  }
  const auto* constant = expression.as<ast::Constant>();
  const auto* number = constant ? std::get_if<int64_t>(&constant->value) : nullptr;
  if (!number)
    throw Error("not-literal", "this must be a literal number", expression.where, "a macro or $1 can stand for one");
  return *number;
}

const ast::Operator* Lowerer::as_histogram(const ast::Expression& expression) {
  const auto* form = expression.as<ast::Operator>();
  return form && form->name.starts_with("@hist_") ? form : nullptr;
}

Node Lowerer::aggregate(const ast::Expression& expression) {
  if (const auto* index = expression.as<ast::Index>()) return element(*index, expression.where, false);
  const auto* name = expression.as<ast::Variable>();
  if (name && find_global(name->name)) return variable(name->name, expression.where);
  throw Error("aggregate-not-global", "an aggregate must be a global or an element of an array", expression.where,
              name ? fmt::format("add 'global {}'", name->name) : "");
}

Node Lowerer::histogram(const ast::Operator& form, Op op, Type type) {
  ir::Histogram shape;
  if (form.name == "@hist_linear") {
    shape = {literal_number(*form.arguments[1]), literal_number(*form.arguments[2]),
             literal_number(*form.arguments[3])};
    if (shape.step <= 0 || shape.high < shape.low || shape.bucket_count() > max_buckets) {
      throw Error("bad-histogram",
                  fmt::format("@hist_linear needs low <= high, a step above 0, and at most {} buckets", max_buckets),
                  form.arguments[3]->where, "write @hist_linear(aggregate, low, high, step), or use @hist_log");
    }
  }
  return {op, type, 0, ir::list(aggregate(*form.arguments[0])), std::make_shared<const ir::Histogram>(shape)};
}

Node Lowerer::print(const ast::Call& form) {
  const bool to_string = form.name.starts_with('s');
  const std::string name = form.name.substr(to_string ? 1 : 0);
  const Type type = to_string ? Type::string : Type::none;
  const bool takes_literal = name == "printf" || name.starts_with("printd");
  const size_t first = takes_literal ? 1 : 0;
  const size_t count = form.arguments.size() - first;

  if (const ast::Operator* shape = count == 1 && !takes_literal ? as_histogram(*form.arguments[0]) : nullptr) {
    Node result = histogram(*shape, Op::histogram, type);
    result.number = to_string ? 1 : 0;
    result.where = form.arguments[0]->where;
    return result;
  }
  std::vector<Node> arguments;
  const bool takes_array = count == 1 && (form.name == "print" || form.name == "println");
  const auto* bare = takes_array ? form.arguments[0]->as<ast::Variable>() : nullptr;
  if (const std::optional<size_t> global = bare ? find_global(bare->name) : std::nullopt) {
    arguments.push_back(global_of_any_shape(*global, form.arguments[0]->where));
  } else {
    for (size_t i = first; i < form.arguments.size(); i++) arguments.push_back(node(form.arguments[i]));
  }

  const std::string literal = takes_literal ? literal_string(*form.arguments[0]) : "";
  ir::Format format;
  try {
    if (name == "printf" || name == "print_char") {
      format = ir::parse_format(takes_literal ? literal : "%c");
    } else {
      format = format_by_types(count, literal, name.ends_with("ln"));
    }
  } catch (const Error& error) {
    throw Error(error.at(form.arguments[0]->where));
  }
  if (const size_t wanted = format.argument_types().size(); wanted != count) {
    throw Error("format-arguments",
                fmt::format("the format needs {}, but is given {}", count_of(wanted, "argument"), count),
                "pass one for each conversion and each '*'; write %% for a percent sign");
  }
  return {Op::format, type, to_string ? 1 : 0, std::move(arguments),
          std::make_shared<const ir::Format>(std::move(format))};
}

}  // namespace spile::sema
