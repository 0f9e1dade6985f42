#include "syntax/printer.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace spile::syntax {
namespace {

std::string print_list(const ast::Expressions& expressions) {
  std::vector<std::string> pieces;
  for (const ast::ExpressionPtr& expression : expressions) pieces.push_back(expression ? print(*expression) : "*");
  return join(pieces, ", ");
}

/// In parentheses, unless it binds as tightly as a name does.
std::string print_operand(const ast::ExpressionPtr& operand) {
  const auto* constant = operand->as<ast::Constant>();
  const bool is_tight = constant || operand->as<ast::Variable>() || operand->as<ast::ContextVariable>() ||
                        operand->as<ast::Index>() || operand->as<ast::Member>() || operand->as<ast::Call>() ||
                        operand->as<ast::Operator>() || operand->as<ast::EmbeddedC>();
  return is_tight ? print(*operand) : "(" + print(*operand) + ")";
}

struct ExpressionPrinter {
  std::string operator()(const ast::Constant& form) const {
    // In an expression, a minus sign would come back as an operator.
    const auto* number = std::get_if<int64_t>(&form.value);
    return number && *number < 0 ? fmt::format("{:#x}", static_cast<uint64_t>(*number)) : print(form.value);
  }
  std::string operator()(const ast::Variable& form) const { return form.name; }
  std::string operator()(const ast::ContextVariable& form) const { return form.name; }
  std::string operator()(const ast::Unary& form) const {
    return fmt::format("{}{}", spelling(form.op), print_operand(form.operand));
  }
  std::string operator()(const ast::AddressOf& form) const { return "&" + print_operand(form.operand); }
  std::string operator()(const ast::Binary& form) const {
    return fmt::format("{} {} {}", print_operand(form.left), spelling(form.op), print_operand(form.right));
  }
  std::string operator()(const ast::Assignment& form) const {
    return fmt::format("{} {}= {}", print_operand(form.target), form.op ? spelling(*form.op) : "", print(*form.value));
  }
  std::string operator()(const ast::Sample& form) const {
    return fmt::format("{} <<< {}", print_operand(form.target), print(*form.value));
  }
  std::string operator()(const ast::Step& form) const {
    const std::string sign = form.op == BinaryOperator::add ? "++" : "--";
    return form.is_prefix ? sign + print_operand(form.target) : print_operand(form.target) + sign;
  }
  std::string operator()(const ast::Conditional& form) const {
    return fmt::format("{} ? {} : {}", print_operand(form.condition), print_operand(form.if_true),
                       print_operand(form.if_false));
  }
  std::string operator()(const ast::Index& form) const {
    return fmt::format("{}[{}]", print_operand(form.base), print_list(form.keys));
  }
  std::string operator()(const ast::Member& form) const { return print_operand(form.base) + "->" + form.name; }
  std::string operator()(const ast::Pretty& form) const {
    // After a plain name or a number, the dollars would be read as part of it.
    const bool would_join = form.operand->as<ast::Variable>() || form.operand->as<ast::Constant>();
    return print_operand(form.operand) + (would_join ? " " : "") + (form.is_deep ? "$$" : "$");
  }
  std::string operator()(const ast::Membership& form) const {
    return fmt::format("[{}] in {}", print_list(form.keys),
                       form.histogram ? print_operand(form.histogram) : form.array.text);
  }
  std::string operator()(const ast::Match& form) const {
    return fmt::format("{} {} {}", print_operand(form.subject), form.is_negated ? "!~" : "=~", c_quote(form.pattern));
  }
  std::string operator()(const ast::Call& form) const { return form.name + "(" + print_list(form.arguments) + ")"; }
  std::string operator()(const ast::Operator& form) const { return form.name + "(" + print_list(form.arguments) + ")"; }
  std::string operator()(const ast::EmbeddedC& form) const { return "%{" + form.code + "%}"; }
};

std::string print_optional(const ast::ExpressionPtr& expression) {
  return expression ? print(*expression) : "";
}

class StatementPrinter {
 public:
  explicit StatementPrinter(std::string& text) : text_(text) {}

  void write(const ast::StatementPtr& statement) { std::visit(*this, statement->form); }

  void operator()(const ast::Block& form) {
    text_ += "{";
    depth_++;
    for (const ast::StatementPtr& statement : form.statements) {
      start_line();
      write(statement);
    }
    depth_--;
    if (!form.statements.empty()) start_line();
    text_ += "}";
  }
  void operator()(const ast::Evaluate& form) { text_ += print(*form.expression) + ";"; }
  void operator()(const ast::If& form) {
    text_ += "if (" + print(*form.condition) + ") ";
    write(form.if_true);
    if (!form.if_false) return;
    text_ += " else ";
    write(form.if_false);
  }
  void operator()(const ast::For& form) {
    if (form.condition && !form.first && !form.step) {
      text_ += "while (" + print(*form.condition) + ") ";
    } else {
      text_ += fmt::format("for ({}; {}; {}) ", print_optional(form.first), print_optional(form.condition),
                           print_optional(form.step));
    }
    write(form.body);
  }
  void operator()(const ast::Foreach& form) {
    const auto order = [&](size_t column) -> std::string {
      if (!form.sort || static_cast<size_t>(form.sort->column) != column) return "";
      std::string statistic = form.sort->statistic.empty() ? "" : " " + form.sort->statistic;
      if (!form.sort->arguments.empty()) statistic += "(" + print_list(form.sort->arguments) + ")";
      return statistic + (form.sort->is_descending ? "-" : "+");
    };
    std::vector<std::string> keys;
    for (const ast::Name& key : form.keys) keys.push_back(key.text + order(keys.size() + 1));
    const bool is_primary = form.collection->as<ast::Variable>() || form.collection->as<ast::Operator>();
    text_ += fmt::format("foreach ({}[{}] in {}{}{}{}) ", form.value ? form.value->text + " = " : "", join(keys, ", "),
                         is_primary ? print(*form.collection) : "(" + print(*form.collection) + ")",
                         form.slice.empty() ? "" : "[" + print_list(form.slice) + "]", order(0),
                         form.limit ? " limit " + print(*form.limit) : "");
    write(form.body);
  }
  void operator()(const ast::Try& form) {
    text_ += "try ";
    write(form.body);
    text_ += form.message ? " catch (" + form.message->text + ") " : " catch ";
    write(form.handler);
  }
  void operator()(const ast::Delete& form) { text_ += "delete " + print(*form.target) + ";"; }
  void operator()(const ast::Return& form) { text_ += form.value ? "return " + print(*form.value) + ";" : "return;"; }
  void operator()(ast::Jump jump) {
    if (jump == ast::Jump::next) {
      text_ += "next;";
    } else {
      text_ += jump == ast::Jump::break_loop ? "break;" : "continue;";
    }
  }

 private:
  void start_line() { text_.append("\n").append(2 * depth_, ' '); }

  std::string& text_;
  size_t depth_ = 0;
};

std::string print_body(const ast::StatementPtr& body) {
  std::string text;
  StatementPrinter(text).write(body);
  return text;
}

const char* print_type(ast::TypeName type) {
  if (type == ast::TypeName::unspecified) return "";
  return type == ast::TypeName::long_type ? ":long" : ":string";
}

std::string print_global(const ast::Global& global) {
  std::string text =
      fmt::format("{}global{} {}{}{}", global.is_private ? "private " : "", global.is_per_thread ? "(thread)" : "",
                  global.name.text, print_type(global.type), global.wraps ? "%" : "");
  if (global.capacity) text += fmt::format("[{}]", *global.capacity);
  if (global.is_array && !global.wraps && !global.capacity) text += "[]";
  if (global.initial_value) text += " = " + print(*global.initial_value);
  return text;
}

std::string print_function(const ast::Function& function) {
  const std::string head =
      fmt::format("{}function {}{} ", function.is_private ? "private " : "", print_signature(function),
                  function.priority ? fmt::format(":{}", *function.priority) : "");
  if (const auto* body = std::get_if<ast::StatementPtr>(&function.body)) return head + print_body(*body);
  if (const auto* body = std::get_if<ast::EmbeddedC>(&function.body)) return head + ExpressionPrinter()(*body);
  std::vector<std::string> attributes;
  for (const ast::Name& attribute : std::get<ast::Native>(function.body).attributes)
    attributes.push_back(attribute.text);
  return head + "@native(" + join(attributes, ", ") + ")";
}

std::string print_alias(const ast::Alias& alias) {
  std::vector<std::string> bodies;
  if (alias.prologue) bodies.push_back(print_body(alias.prologue));
  if (alias.epilogue) bodies.push_back(print_body(alias.epilogue));
  return fmt::format("probe {} {} {} {}", print(alias.names), alias.prologue ? "=" : "+=", print(alias.points),
                     join(bodies, ", "));
}

}  // namespace

std::string print(const ast::Expression& expression) {
  return std::visit(ExpressionPrinter(), expression.form);
}

std::string print(const ast::Literal& literal) {
  const auto* number = std::get_if<int64_t>(&literal);
  return number ? std::to_string(*number) : c_quote(std::get<std::string>(literal));
}

std::string print(const std::vector<ast::Component>& components) {
  std::vector<std::string> pieces;
  pieces.reserve(components.size());
  for (const ast::Component& component : components) {
    pieces.push_back(component.argument ? component.name + "(" + print(*component.argument) + ")" : component.name);
  }
  return join(pieces, ".");
}

std::string print(const std::vector<ast::ProbePoint>& points) {
  std::vector<std::string> pieces;
  for (const ast::ProbePoint& point : points) {
    std::string text = print(point.components);
    if (point.is_optional) text += point.is_sufficient ? "!" : "?";
    if (point.condition) text += " if (" + print(*point.condition) + ")";
    pieces.push_back(text);
  }
  return join(pieces, ", ");
}

std::string print_signature(const ast::Function& function) {
  std::vector<std::string> parameters;
  for (const ast::Parameter& parameter : function.parameters) {
    parameters.push_back(parameter.name.text + print_type(parameter.type));
  }
  return fmt::format("{}{}({})", function.name.text, print_type(function.result), join(parameters, ", "));
}

std::string print(const ast::File& file) {
  std::string text;
  for (const ast::EmbeddedC& block : file.embedded) text += ExpressionPrinter()(block) + "\n";
  for (const ast::Global& global : file.globals) text += print_global(global) + "\n";
  for (const ast::Function& function : file.functions) text += print_function(function) + "\n";
  for (const ast::Alias& alias : file.aliases) text += print_alias(alias) + "\n";
  for (const ast::Probe& probe : file.probes)
    text += "probe " + print(probe.points) + " " + print_body(probe.body) + "\n";
  return text;
}

}  // namespace spile::syntax
