// ANTLR's parse tree to the syntax tree, with the checks that the grammar leaves out. Private to syntax/.
#pragma once

#include "StapParser.h"
#include "base/diagnostics.hpp"
#include "syntax/ast.hpp"
#include "syntax/token.hpp"

namespace spile::syntax {

/// Adds one top-level definition to `file`, or throws.
void add_item(grammar::StapParser::ItemContext& item, const std::vector<Token>& tokens, bool guru_mode,
              ast::File& file);

Diagnostic unknown_macro(const Token& token);
Error too_deep(const Location& where);

/// Builds expressions and their parts.
class ExpressionBuilder {
 public:
  using Grammar = grammar::StapParser;

  ExpressionBuilder(const std::vector<Token>& tokens, bool guru_mode) : tokens_(tokens), guru_mode_(guru_mode) {}

  /// The first token of a rule, or a terminal's own.
  const Token& token(antlr4::tree::ParseTree* node) const;
  const Token& token(antlr4::Token* generated) const { return tokens_[generated->getTokenIndex()]; }
  ast::Name name(antlr4::tree::ParseTree* node) const;
  /// As name(), for something being declared.
  ast::Name plain_name(antlr4::tree::ParseTree* node) const;
  int64_t number(antlr4::tree::ParseTree* node) const;
  int64_t integer(Grammar::IntegerContext* context) const;
  ast::Literal literal(Grammar::LiteralContext* context) const;
  ast::EmbeddedC embedded_c(antlr4::tree::ParseTree* node) const;

  /// Null for null.
  ast::ExpressionPtr expression(Grammar::ExpressionContext* context) const;
  ast::ExpressionPtr primary(Grammar::PrimaryContext* context) const;
  ast::Keys keys(Grammar::IndicesContext* context) const;

 private:
  std::string strings(Grammar::StringsContext* context) const;
  ast::ExpressionPtr operand(antlr4::tree::ParseTree* node) const;
  ast::ExpressionPtr chain(antlr4::ParserRuleContext* context) const;
  ast::ExpressionPtr membership(Grammar::MembershipContext* context) const;
  ast::ExpressionPtr unary(Grammar::UnaryContext* context) const;
  ast::ExpressionPtr postfix(Grammar::PostfixContext* context) const;
  ast::ExpressionPtr named(Grammar::PrimaryContext* context) const;

  const std::vector<Token>& tokens_;
  bool guru_mode_;
};

}  // namespace spile::syntax
