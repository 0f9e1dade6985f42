#include <fmt/core.h>

#include "base/text.hpp"
#include "syntax/limits.hpp"
#include "syntax/preprocessor.hpp"
#include "syntax/tree_builder.hpp"

namespace spile::syntax {
namespace {

using antlr4::tree::ParseTree;
using ast::ExpressionPtr;

template <typename Form>
ExpressionPtr make(const Location& where, Form form, const ast::Expressions& children = {}) {
  int height = 1;
  for (const ExpressionPtr& child : children) {
    if (child) height = std::max(height, child->height + 1);
  }
  if (height > max_nesting) throw too_deep(where);
  return std::make_shared<const ast::Expression>(ast::Expression{where, height, std::move(form)});
}

/// Removes the `$` or `$$` of pretty-printing from the end of a name, and returns how many there were.
size_t take_dollars(std::string& name) {
  size_t count = 0;
  for (; count < 2 && name.size() > 1 && name.back() == '$'; count++) name.pop_back();
  return count;
}

ExpressionPtr with_dollars(const ExpressionPtr& operand, size_t count) {
  return count == 0 ? operand : make(operand->where, ast::Pretty{operand, count == 2}, {operand});
}

void check_print_call(const ast::Call& call, const Location& where) {
  const std::string_view name = std::string_view(call.name).substr(call.name.starts_with('s') ? 1 : 0);
  if (name != "printf" && name != "printd" && name != "printdln") return;
  const auto* constant = call.arguments.empty() ? nullptr : call.arguments[0]->as<ast::Constant>();
  if (constant && std::holds_alternative<std::string>(constant->value)) return;
  throw Error("format-not-literal", fmt::format("the first argument of {} must be a string literal", call.name),
              call.arguments.empty() ? where : call.arguments[0]->where,
              "to print a string that is computed, use print(s) or printf(\"%s\", s)");
}

void check_operator(const ast::Operator& op, const Location& where) {
  size_t least = 1;
  size_t most = 1;
  if (op.name == "@cast" || op.name == "@percentile") {
    least = 2;
    most = 3;
  }
  if (op.name == "@var" || op.name == "@variance" || op.name == "@enum" || op.name == "@const") most = 2;
  if (op.name == "@__stand_in") most = 2;
  if (op.name == "@enumname") most = 3;
  if (op.name == "@choose_defined" || op.name == "@kderef" || op.name == "@uderef") least = most = 2;
  if (op.name == "@hist_linear") least = most = 4;
  if (op.arguments.size() >= least && op.arguments.size() <= most) return;
  const std::string fewer = least == most ? "" : fmt::format("{} {} ", least, least + 1 == most ? "or" : "to");
  throw Error(
      "operator-arguments",
      fmt::format("{} takes {}{}, but is given {}", op.name, fewer, count_of(most, "argument"), op.arguments.size()),
      where);
}

}  // namespace

Diagnostic unknown_macro(const Token& token) {
  NearNames near{std::string(token.text())};
  for (const std::string_view name : builtin_operators()) near.consider(name);
  return {"unknown-macro", fmt::format("'{}' is neither an operator nor a macro", token.text()), token.where,
          near.hint("define it with @define before this use, or add the folder of its .stpm file with -I")};
}

Error too_deep(const Location& where) {
  return {"nesting-limit", fmt::format("the script nests more than {} levels deep here", max_nesting), where,
          "split this into several statements or functions"};
}

const Token& ExpressionBuilder::token(ParseTree* node) const {
  return tokens_[node->getSourceInterval().a];
}

ast::Name ExpressionBuilder::name(ParseTree* node) const {
  return {std::string(token(node).text()), token(node).where};
}

ast::Name ExpressionBuilder::plain_name(ParseTree* node) const {
  ast::Name result = name(node);
  if (result.text.starts_with('$')) {
    throw Error("syntax", fmt::format("'{}' cannot be declared", result.text), result.where,
                "names that start with $ belong to the program being probed");
  }
  return result;
}

int64_t ExpressionBuilder::number(ParseTree* node) const {
  const Token& digits = token(node);
  if (const std::optional<int64_t> value = parse_integer(digits.text())) return *value;
  throw Error("bad-number", fmt::format("'{}' is not a number that fits in 64 bits", digits.text()), digits.where,
              "write integers in decimal, in hexadecimal after 0x, or in octal after 0");
}

int64_t ExpressionBuilder::integer(Grammar::IntegerContext* context) const {
  const auto magnitude = static_cast<uint64_t>(number(context->Number()));
  return static_cast<int64_t>(context->Minus() ? 0 - magnitude : magnitude);
}

std::string ExpressionBuilder::strings(Grammar::StringsContext* context) const {
  std::string value;
  for (ParseTree* piece : context->children) value += string_value(token(piece));
  return value;
}

ast::Literal ExpressionBuilder::literal(Grammar::LiteralContext* context) const {
  if (context->strings()) return strings(context->strings());
  return integer(context->integer());
}

ast::EmbeddedC ExpressionBuilder::embedded_c(ParseTree* node) const {
  const Token& block = token(node);
  Location where = block.where;
  if (!guru_mode_ && where.file->origin() == Origin::user) {
    where.length = 2;
    throw Error("needs-guru", "embedded C is allowed only in guru mode", where,
                "add -g if you trust this script: embedded C runs unchecked in the kernel");
  }
  return {std::string(block.text().substr(2, block.text().size() - 4)), where};
}

ExpressionPtr ExpressionBuilder::expression(Grammar::ExpressionContext* context) const {
  if (!context) return nullptr;
  ExpressionPtr target = operand(context->children[0]);
  if (!context->op) return target;
  const Token& sign = token(context->op);
  const ExpressionPtr value = expression(context->expression());
  if (sign.is("<<<")) return make(sign.where, ast::Sample{target, value}, {target, value});
  const std::optional<BinaryOperator> op = binary_operator(sign.text().substr(0, sign.text().size() - 1));
  return make(sign.where, ast::Assignment{op, target, value}, {target, value});
}

/// Any rule from `ternary` down to `unary`.
ExpressionPtr ExpressionBuilder::operand(ParseTree* node) const {
  auto* context = static_cast<antlr4::ParserRuleContext*>(node);
  while (context->children.size() == 1 && context->getRuleIndex() != Grammar::RuleUnary) {
    context = static_cast<antlr4::ParserRuleContext*>(context->children[0]);
  }
  switch (context->getRuleIndex()) {
    case Grammar::RuleUnary: return unary(static_cast<Grammar::UnaryContext*>(context));
    case Grammar::RuleMembership: return membership(static_cast<Grammar::MembershipContext*>(context));
    case Grammar::RuleTernary: {
      const auto arms = static_cast<Grammar::TernaryContext*>(context)->expression();
      const ast::Expressions parts{operand(context->children[0]), expression(arms[0]), expression(arms[1])};
      return make(token(context->children[1]).where, ast::Conditional{parts[0], parts[1], parts[2]}, parts);
    }
    default: return chain(context);
  }
}

/// Operands of one precedence level, which group from the left.
ExpressionPtr ExpressionBuilder::chain(antlr4::ParserRuleContext* context) const {
  ExpressionPtr left = operand(context->children[0]);
  for (size_t i = 1; i < context->children.size(); i += 2) {
    const Token& sign = token(context->children[i]);
    ParseTree* next = context->children[i + 1];
    if (const std::optional<BinaryOperator> op = binary_operator(sign.text())) {
      const ExpressionPtr right = operand(next);
      left = make(sign.where, ast::Binary{*op, left, right}, {left, right});
    } else {
      const std::string pattern = strings(static_cast<Grammar::StringsContext*>(next));
      left = make(token(next).where, ast::Match{left, pattern, sign.is("!~")}, {left});
    }
  }
  return left;
}

ExpressionPtr ExpressionBuilder::membership(Grammar::MembershipContext* context) const {
  const ast::Keys wanted = context->indices() ? keys(context->indices()) : ast::Keys{operand(context->comparison())};
  const Location& where = token(context->In()).where;
  Grammar::ContainerContext* container = context->container();
  if (container->Identifier()) return make(where, ast::Membership{wanted, name(container->Identifier())}, wanted);
  const ExpressionPtr histogram = primary(container->primary());
  const auto* form = histogram->as<ast::Operator>();
  if (!form || !form->name.starts_with("@hist_"))
    throw Error("syntax", "expected an array or a histogram after 'in'", histogram->where);
  ast::Keys parts = wanted;
  parts.push_back(histogram);
  return make(where, ast::Membership{wanted, {}, histogram}, parts);
}

ExpressionPtr ExpressionBuilder::unary(Grammar::UnaryContext* context) const {
  ExpressionPtr inner = context->op ? unary(context->unary()) : postfix(context->postfix());
  if (context->children.size() == 1) return inner;
  const Token& sign = token(context->children[context->op ? 0 : 1]);
  if (sign.is("&")) return make(sign.where, ast::AddressOf{inner}, {inner});
  if (const std::optional<UnaryOperator> op = unary_operator(sign.text())) {
    return make(sign.where, ast::Unary{*op, inner}, {inner});
  }
  const BinaryOperator op = sign.is("++") ? BinaryOperator::add : BinaryOperator::subtract;
  return make(sign.where, ast::Step{op, context->op != nullptr, inner}, {inner});
}

ExpressionPtr ExpressionBuilder::postfix(Grammar::PostfixContext* context) const {
  ExpressionPtr result = primary(static_cast<Grammar::PrimaryContext*>(context->children[0]));
  if (context->children.size() == 1) return result;
  for (Grammar::SelectorContext* selector : context->selector()) {
    if (selector->Arrow()) {
      ast::Name member = name(selector->children[1]);
      const size_t dollars = take_dollars(member.text);
      result = with_dollars(make(member.where, ast::Member{result, member.text}, {result}), dollars);
    } else {
      ast::Keys wanted = keys(selector->indices());
      const ast::Index index{result, wanted};
      wanted.push_back(result);
      result = make(result->where, index, wanted);
    }
  }
  return with_dollars(result, context->Dollars() ? token(context->Dollars()).text().size() : 0);
}

ExpressionPtr ExpressionBuilder::primary(Grammar::PrimaryContext* context) const {
  const Location& where = token(context).where;
  if (context->name) return named(context);
  if (context->Number()) return make(where, ast::Constant{number(context->Number())});
  if (context->strings()) return make(where, ast::Constant{strings(context->strings())});
  if (context->EmbeddedC()) return make(where, embedded_c(context->EmbeddedC()));
  return expression(context->expression());
}

ExpressionPtr ExpressionBuilder::named(Grammar::PrimaryContext* context) const {
  const Token& word = token(context->name);
  std::string text(word.text());
  if (word.kind == TokenKind::at_word && !is_builtin_operator(text)) throw Error(unknown_macro(word));

  ast::Expressions arguments;
  if (context->arguments()) {
    for (auto* argument : context->arguments()->expression()) arguments.push_back(expression(argument));
  }
  if (word.kind == TokenKind::at_word) {
    const ast::Operator op{text, arguments};
    check_operator(op, word.where);
    return make(word.where, op, arguments);
  }
  if (text.starts_with('$')) {
    if (context->arguments())
      throw Error("syntax", fmt::format("'{}' cannot be called", text), word.where, "put ';' before the '('");
    const size_t dollars = take_dollars(text);
    return with_dollars(make(word.where, ast::ContextVariable{text}), dollars);
  }
  if (!context->arguments()) return make(word.where, ast::Variable{text});
  const ast::Call call{text, arguments};
  check_print_call(call, word.where);
  return make(word.where, call, arguments);
}

ast::Keys ExpressionBuilder::keys(Grammar::IndicesContext* context) const {
  ast::Keys result;
  for (Grammar::IndexContext* index : context->index()) result.push_back(expression(index->expression()));
  return result;
}

}  // namespace spile::syntax
