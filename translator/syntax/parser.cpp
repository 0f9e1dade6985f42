#include "syntax/parser.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "StapParser.h"
#include "base/text.hpp"
#include "syntax/advice.hpp"
#include "syntax/foreign_program.hpp"
#include "syntax/limits.hpp"
#include "syntax/preprocessor.hpp"
#include "syntax/tree_builder.hpp"

namespace spile::syntax {
namespace {

using grammar::StapParser;

/// Hands the preprocessor's tokens to ANTLR, which numbers them as they are numbered here.
class PreprocessedSource : public antlr4::TokenSource {
 public:
  explicit PreprocessedSource(const std::vector<Token>& tokens) : tokens_(tokens) {}

  std::unique_ptr<antlr4::Token> nextToken() override {
    return std::make_unique<antlr4::CommonToken>(next_ < tokens_.size() ? tokens_[next_++].type : antlr4::Token::EOF);
  }
  size_t getLine() const override { return 0; }
  size_t getCharPositionInLine() override { return 0; }
  antlr4::CharStream* getInputStream() override { return nullptr; }
  std::string getSourceName() override { return {}; }
  antlr4::TokenFactory<antlr4::CommonToken>* getTokenFactory() override {
    return antlr4::CommonTokenFactory::DEFAULT.get();
  }

 private:
  const std::vector<Token>& tokens_;
  size_t next_ = 0;
};

/// Chooses the first alternative that can start with the next token, or else one that can be empty.
/// That is the language's own rule. ANTLR's general prediction would search past every optional semicolon, which is
/// slow to warm up in each process and quadratic on long expressions.
class GreedyPredictor : public antlr4::atn::ParserATNSimulator {
 public:
  GreedyPredictor(antlr4::Parser* owner, antlr4::atn::ParserATNSimulator& standard)
      : ParserATNSimulator(owner, standard.atn, standard.decisionToDFA, standard.getSharedContextCache()) {}

  size_t adaptivePredict(antlr4::TokenStream* input, size_t decision, antlr4::ParserRuleContext* /*context*/) override {
    const size_t next = input->LA(1);
    const auto& alternatives = atn.getDecisionState(decision)->transitions;
    for (const size_t wanted : {next, static_cast<size_t>(antlr4::Token::EPSILON)}) {
      for (size_t i = 0; i < alternatives.size(); i++) {
        if (atn.nextTokens(alternatives[i]->target).contains(wanted)) return i + 1;
      }
    }
    return alternatives.size();  // It fails at once, and says what it expected.
  }
};

/// Unwinds the parser at its first error. It holds what was expected.
struct Unexpected {
  std::string expected;
};

class StopAtFirstError : public antlr4::DefaultErrorStrategy {
 public:
  void sync(antlr4::Parser* /*parser*/) override {}
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& /*error*/) override { stop(parser); }
  antlr4::Token* recoverInline(antlr4::Parser* parser) override { stop(parser); }

 private:
  [[noreturn]] static void stop(antlr4::Parser* parser) {
    const antlr4::misc::IntervalSet expected = parser->getATN().nextTokens(parser->getATN().states[parser->getState()]);
    const auto allows = [&](size_t type) { return expected.contains(type); };
    if (allows(StapParser::Tilde) || parser->getContext()->getRuleIndex() == StapParser::RulePrimary) {
      throw Unexpected{"an expression"};
    }
    if (allows(StapParser::Match)) throw Unexpected{"an operator"};
    if (allows(StapParser::Probe) && allows(StapParser::EmbeddedC)) throw Unexpected{"'probe', 'function' or 'global'"};
    if (allows(StapParser::Star)) throw Unexpected{"a probe point"};
    if (allows(StapParser::Identifier)) throw Unexpected{"a name"};
    std::vector<std::string> choices;
    for (const ssize_t type : expected.toList()) {
      if (type > 0 && type != StapParser::Minus && type != StapParser::Native)
        choices.push_back(describe(parser, type));
    }
    throw Unexpected{join(choices, " or ")};
  }

  static std::string describe(antlr4::Parser* parser, size_t type) {
    if (type == StapParser::String) return "a string literal";
    if (type == StapParser::Number) return "a number";
    if (type == StapParser::EmbeddedC) return "'%{'";
    return parser->getVocabulary().getDisplayName(type);
  }
};

struct TooDeep {};

class ItemParser : public StapParser {
 public:
  explicit ItemParser(antlr4::TokenStream* input) : StapParser(input) {
    setInterpreter(new GreedyPredictor(this, *getInterpreter<antlr4::atn::ParserATNSimulator>()));
    setErrorHandler(std::make_shared<StopAtFirstError>());
  }

  /// Frees the previous item's tree, so memory follows the largest definition and not the file.
  ItemContext* next_item() {
    _tracker.reset();
    _ctx = nullptr;
    return item();
  }

  void enterRule(antlr4::ParserRuleContext* context, size_t state, size_t rule) override {
    while (!open_rules_.empty() && open_rules_.back().context != context->parent) open_rules_.pop_back();
    const int depth = (open_rules_.empty() ? 0 : open_rules_.back().depth) + (nests(rule) ? 1 : 0);
    if (depth > 2 * max_nesting) throw TooDeep();
    open_rules_.push_back({context, depth});
    StapParser::enterRule(context, state, rule);
  }

 private:
  /// Every cycle in the grammar passes through one of these. A level of parentheses passes through two.
  static bool nests(size_t rule) {
    return rule == RuleStatement || rule == RuleExpression || rule == RuleUnary || rule == RulePoints;
  }

  struct OpenRule {
    antlr4::ParserRuleContext* context;
    int depth;
  };
  std::vector<OpenRule> open_rules_;
};

Diagnostic malformed_token(const Token& token) {
  switch (token.type) {
    case StapParser::UnclosedString:
      return {"unclosed-string", "this string does not end on its line", token.where, "add the closing '\"'"};
    case StapParser::UnclosedComment: return {"unclosed-comment", "this comment never ends", token.where, "add '*/'"};
    case StapParser::UnclosedEmbeddedC:
      return {"unclosed-embedded-c", "this embedded C never ends", token.where, "add '%}'"};
    default: break;
  }
  const auto byte = static_cast<unsigned char>(token.text()[0]);
  if (byte == '\'') return {"stray-character", "unexpected single quote", token.where, "strings go in double quotes"};
  if (byte > ' ' && byte <= '~') {
    return {"stray-character", fmt::format("unexpected character '{}'", token.text()), token.where, "remove it"};
  }
  return {"stray-character", fmt::format("unexpected byte {:#04x} outside a string or comment", byte), token.where,
          "retype it: word processors and web pages turn quotes, dashes and spaces into look-alikes"};
}

bool is_malformed(const Token& token) {
  return token.type == StapParser::Stray ||
         (token.type >= StapParser::UnclosedString && token.type <= StapParser::UnclosedComment);
}

bool starts_item(const std::vector<Token>& tokens, size_t index) {
  const int type = tokens[index].type;
  const bool is_keyword = type == StapParser::Probe || type == StapParser::Function || type == StapParser::Global ||
                          type == StapParser::Private;
  return is_keyword && !tokens[index - 1].is(".") && !tokens[index - 1].is("->");
}

/// The innermost bracket between `start` and `end` that is still open.
const Token* open_bracket(const std::vector<Token>& tokens, size_t start, size_t end) {
  std::vector<const Token*> open;
  for (size_t i = start; i < end; i++) {
    if (tokens[i].is("{") || tokens[i].is("(") || tokens[i].is("[")) open.push_back(&tokens[i]);
    if ((tokens[i].is("}") || tokens[i].is(")") || tokens[i].is("]")) && !open.empty()) open.pop_back();
  }
  return open.empty() ? nullptr : open.back();
}

Diagnostic explain(const Unexpected& problem, const std::vector<Token>& tokens, size_t start, size_t at) {
  if (at < tokens.size() && is_malformed(tokens[at])) return malformed_token(tokens[at]);
  if (at < tokens.size() && tokens[at].kind == TokenKind::at_word && !is_builtin_operator(tokens[at].text())) {
    return unknown_macro(tokens[at]);
  }
  const Token* bracket = open_bracket(tokens, start, at);
  const bool lacks_brace = problem.expected == "an operator" || problem.expected == "'}'";
  if (at == tokens.size() && bracket && bracket->is("{") && lacks_brace) {
    const Location& last = tokens.back().where;
    Diagnostic unclosed{"syntax",
                        "expected '}', but the script ends here",
                        last,
                        "close the block with '}'",
                        {{"this '{' is still open", bracket->where}}};
    if (!last.expansion) unclosed.fix = {{{last.file, last.offset + last.length, 0}, " }"}};
    return unclosed;
  }
  Diagnostic diagnostic{.tag = "syntax"};
  if (at == tokens.size()) {
    diagnostic.message = fmt::format("expected {}, but the script ends here", problem.expected);
    diagnostic.where = tokens.back().where;
  } else {
    constexpr size_t longest_shown = 40;
    const Token& found = tokens[at];
    diagnostic.message =
        fmt::format("expected {}, found '{}'", problem.expected, found.text().substr(0, longest_shown));
    diagnostic.where = found.where;
    if (found.kind == TokenKind::word && found.type != StapParser::Identifier && problem.expected == "a name") {
      diagnostic.hint = fmt::format("'{}' is a keyword; choose another name", found.text());
    } else if (at == start && found.kind == TokenKind::word) {
      NearNames near{std::string(found.text())};
      for (const char* keyword : {"probe", "function", "global", "private"}) near.consider(keyword);
      diagnostic.hint = near.hint("statements belong in a handler, as in: probe begin { ... }");
    }
  }
  const bool expected_closer = problem.expected == "'}'" || problem.expected == "')'" || problem.expected == "']'";
  if (bracket && expected_closer) {
    diagnostic.notes.push_back({fmt::format("this '{}' is still open", bracket->text()), bracket->where});
  }
  return diagnostic;
}

void check_duplicate_globals(const ast::File& file, Diagnostics& diagnostics) {
  std::unordered_map<std::string_view, Location> declared;
  for (const ast::Global& global : file.globals) {
    const auto [first, is_new] = declared.try_emplace(global.name.text, global.name.where);
    if (is_new) continue;
    diagnostics.error({"duplicate-global",
                       fmt::format("the global '{}' is declared twice", global.name.text),
                       global.name.where,
                       "remove one declaration",
                       {{"the first is here", first->second}}});
  }
}

void parse_items(const std::vector<Token>& tokens, bool guru_mode, ast::File& file, Diagnostics& diagnostics) {
  PreprocessedSource token_source(tokens);
  antlr4::CommonTokenStream stream(&token_source);
  stream.LT(1);
  ItemParser parser(&stream);

  while (stream.index() < tokens.size()) {
    const size_t start = stream.index();
    try {
      add_item(*parser.next_item(), tokens, guru_mode, file);
      continue;
    } catch (const Error& error) {
      diagnostics.error(error.diagnostic());
      continue;
    } catch (const Unexpected& problem) {
      const bool is_first = diagnostics.error_count() == 0 && file.source->origin() == Origin::user;
      if (const std::optional<Diagnostic> foreign = is_first ? foreign_program(*file.source) : std::nullopt) {
        diagnostics.error(*foreign);
        return;
      }
      diagnostics.error(explain(problem, tokens, start, stream.index()));
    } catch (const TooDeep&) {
      diagnostics.error(too_deep(tokens[std::min(stream.index(), tokens.size() - 1)].where).diagnostic());
    }
    size_t resume = std::max(stream.index(), start + 1);
    while (resume < tokens.size() && !starts_item(tokens, resume)) resume++;
    stream.seek(resume);
  }
}

}  // namespace

ast::File parse(const SourceFile& source, const std::vector<Token>& tokens, bool guru_mode, Diagnostics& diagnostics) {
  ast::File file{&source};
  with_advice(diagnostics, [&](Diagnostics& held) { parse_items(tokens, guru_mode, file, held); });
  check_duplicate_globals(file, diagnostics);
  return file;
}

}  // namespace spile::syntax
