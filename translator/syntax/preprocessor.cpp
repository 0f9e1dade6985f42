#include "syntax/preprocessor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "syntax/condition.hpp"
#include "syntax/limits.hpp"

namespace spile::syntax {
namespace {

using Tokens = std::vector<Token>;

class Preprocessor {
 public:
  Preprocessor(const SourceFile& file, const Environment& environment, Sources& sources)
      : environment_(environment), sources_(sources), pending_(tokenize(file)) {
    std::reverse(pending_.begin(), pending_.end());
  }

  Preprocessed run() {
    if (const std::optional<Token> stray = copy_branch(result_.tokens, 0)) {
      throw Error("bad-conditional", fmt::format("'{}' has no '%(' before it", stray->text()), stray->where,
                  "write a conditional as %( TEST %? TOKENS %: TOKENS %)");
    }
    return std::move(result_);
  }

 private:
  std::optional<Token> take() {
    if (pending_.empty()) return std::nullopt;
    const Token token = pending_.back();
    pending_.pop_back();
    return token;
  }

  bool accept(std::string_view spelling) {
    if (pending_.empty() || !pending_.back().is(spelling)) return false;
    pending_.pop_back();
    return true;
  }

  static bool ends_branch(const Token& token) { return token.is("%?") || token.is("%:") || token.is("%)"); }

  /// Expands tokens into `output` up to a %?, %: or %) of this level, which it returns.
  std::optional<Token> copy_branch(Tokens& output, int depth) {
    while (const std::optional<Token> token = take()) {
      if (ends_branch(*token)) return token;
      if (token->is("%(")) {
        copy_conditional(*token, output, depth + 1);
      } else if (token->is("@define")) {
        define(*token);
      } else if (token->kind == TokenKind::argument) {
        paste_argument(*token, output);
      } else if (const Macro* macro = find_macro(*token)) {
        expand(*macro, *token);
      } else if (token->is("@option") || token->is("@argument")) {
        declare_option(*token);
      } else {
        output.push_back(*token);
      }
    }
    return std::nullopt;
  }

  /// As copy_branch, but expands nothing.
  std::optional<Token> copy_raw_branch(Tokens& output) {
    int depth = 0;
    while (const std::optional<Token> token = take()) {
      if (depth == 0 && ends_branch(*token)) return token;
      if (token->is("%(")) depth++;
      if (token->is("%)")) depth--;
      output.push_back(*token);
    }
    return std::nullopt;
  }

  static void expect_end(const std::optional<Token>& found, std::string_view wanted, const Token& opening) {
    if (found && found->is(wanted)) return;
    const std::string hint = "write a conditional as %( TEST %? TOKENS %: TOKENS %)";
    if (!found) throw Error("bad-conditional", fmt::format("this '%(' has no '{}'", wanted), opening.where, hint);
    throw Error("bad-conditional", fmt::format("expected '{}', found '{}'", wanted, found->text()), found->where, hint);
  }

  void copy_conditional(const Token& opening, Tokens& output, int depth) {
    if (depth > max_nesting) {
      throw Error("nesting-limit", fmt::format("conditionals nest more than {} deep", max_nesting), opening.where,
                  "join the tests with && and ||");
    }
    Tokens test;
    expect_end(copy_branch(test, depth), "%?", opening);
    const bool holds = evaluate_condition(test, opening, environment_);
    Tokens skipped;
    std::optional<Token> end = holds ? copy_branch(output, depth) : copy_raw_branch(skipped);
    if (end && end->is("%:")) end = holds ? copy_raw_branch(skipped) : copy_branch(output, depth);
    expect_end(end, "%)", opening);
  }

  void define(const Token& keyword) {
    const auto malformed = [&](const char* expected) {
      return Error("bad-macro", fmt::format("expected {} in this @define", expected),
                   pending_.empty() ? keyword.where : pending_.back().where,
                   "write a macro as @define NAME(PARAMETERS) %( BODY %)");
    };
    const auto take_name = [&](const char* expected) {
      if (pending_.empty() || pending_.back().kind != TokenKind::word) throw malformed(expected);
      return *take();
    };
    const Token name = take_name("the macro's name");
    Macro macro{name.where};
    macro.has_parentheses = accept("(");
    if (macro.has_parentheses && !accept(")")) {
      do {
        macro.parameters.push_back("@" + std::string(take_name("a parameter's name").text()));
      } while (accept(","));
      if (!accept(")")) throw malformed("',' or ')'");
    }
    if (!accept("%(")) throw malformed("'%('");
    const std::optional<Token> end = copy_raw_branch(macro.body);
    if (!end || !end->is("%)")) throw malformed("'%)'");

    add_macro(std::string(name.text()), std::move(macro));
  }

  void declare_option(const Token& keyword) {
    if (!environment_.option_values) {
      throw Error("bad-option", fmt::format("only the main script can have an {}", keyword.text()), keyword.where,
                  "move it there, or use a global, which -G can set");
    }
    const ScriptOption& option = result_.options.emplace_back(read_option(keyword, [this] { return take(); }));
    const auto given = environment_.option_values->find(option.name);
    const std::string text = given != environment_.option_values->end()
                                 ? given->second
                                 : option.type->to_script(option.default_value.value_or("1")).value_or("");
    add_macro(option.name, {.where = option.where, .body = tokenize(sources_.add(option.flag(), text, Origin::user))});
  }

  void add_macro(const std::string& name, Macro macro) {
    const Location where = macro.where;
    const auto [entry, is_new] = result_.macros.try_emplace("@" + name, std::move(macro));
    if (!is_new) {
      throw Error({"duplicate-macro",
                   fmt::format("the macro '{}' is defined twice", entry->first),
                   where,
                   "remove or rename one of them",
                   {{"the first definition is here", entry->second.where}}});
    }
  }

  const Macro* find_macro(const Token& token) const {
    if (token.kind != TokenKind::at_word) return nullptr;
    const std::string name(token.text());
    if (const auto own = result_.macros.find(name); own != result_.macros.end()) return &own->second;
    return is_builtin_operator(name) ? nullptr : environment_.library_macro(name);
  }

  std::vector<Tokens> take_macro_arguments(const Macro& macro, const Token& use) {
    if (!macro.has_parentheses) return {};
    if (macro.parameters.empty()) {
      const size_t left = pending_.size();
      if (left >= 2 && pending_[left - 1].is("(") && pending_[left - 2].is(")")) pending_.resize(left - 2);
      return {};
    }
    if (!accept("(")) return {};
    std::vector<Tokens> arguments(1);
    int depth = 0;
    while (const std::optional<Token> token = take()) {
      if (depth == 0 && token->is(")")) return arguments;
      if (token->is("(") || token->is("[") || token->is("{")) depth++;
      if (token->is(")") || token->is("]") || token->is("}")) depth--;
      if (depth == 0 && token->is(",")) {
        arguments.emplace_back();
      } else {
        arguments.back().push_back(*token);
      }
    }
    throw Error("macro-arguments", fmt::format("the arguments of '{}' have no closing ')'", use.text()), use.where,
                "balance the brackets in its arguments");
  }

  void charge(size_t tokens, const Token& use) {
    expanded_tokens_ += tokens;
    if (expanded_tokens_ <= max_expanded_tokens) return;
    throw Error("expansion-limit", fmt::format("macros expand to more than {} tokens", max_expanded_tokens),
                use.where.outermost(), "use functions or loops in place of nested macros");
  }

  void expand(const Macro& macro, const Token& use) {
    const std::vector<Tokens> arguments = take_macro_arguments(macro, use);
    if (arguments.size() != macro.parameters.size()) {
      throw Error({"macro-arguments",
                   fmt::format("the macro '{}' takes {}, but is given {}", use.text(),
                               count_of(macro.parameters.size(), "argument"), arguments.size()),
                   use.where,
                   "pass one argument for each parameter",
                   {{"it is defined here", macro.where}}});
    }
    const Expansion& expansion = sources_.add_expansion(std::string(use.text()), use.where);
    if (expansion.depth > max_macro_depth) {
      throw Error("expansion-limit", fmt::format("macros nest more than {} deep in '{}'", max_macro_depth, use.text()),
                  use.where.outermost(), "a macro cannot use itself; write a function");
    }
    const size_t size_before = pending_.size();
    for (auto token = macro.body.rbegin(); token != macro.body.rend(); ++token) {
      const auto parameter = std::find(macro.parameters.begin(), macro.parameters.end(), token->text());
      if (parameter == macro.parameters.end()) {
        charge(1, use);
        pending_.push_back(*token);
        pending_.back().where.expansion = &expansion;
        continue;
      }
      const Tokens& argument = arguments[parameter - macro.parameters.begin()];
      charge(argument.size(), use);
      pending_.insert(pending_.end(), argument.rbegin(), argument.rend());
      if (!argument.empty()) pending_.back().follows_space = token->follows_space;
    }
    if (pending_.size() > size_before) pending_.back().follows_space = use.follows_space;
  }

  std::string argument_text(const Token& use) {
    const std::vector<std::string>& arguments = environment_.arguments;
    std::string_view digits = use.text().substr(1);
    if (digits == "#") {
      result_.used_arguments.push_back(0);
      return std::to_string(arguments.size());
    }
    while (digits.size() > 1 && digits.starts_with('0')) digits.remove_prefix(1);
    const auto number = static_cast<size_t>(parse_integer(digits).value_or(0));
    // The script's usage, which says more, is not known until it has all been read.
    if (number > arguments.size() && !result_.options.empty() && environment_.option_values->empty()) return "0";
    if (number == 0 || number > arguments.size()) {
      throw Error(
          "missing-argument",
          fmt::format("the script uses {}, but was given {}", use.text(), count_of(arguments.size(), "argument")),
          use.where, "put its arguments after the script on the command line, or test $# in a %( %) conditional");
    }
    result_.used_arguments.push_back(number);
    return arguments[number - 1];
  }

  void paste_argument(const Token& use, Tokens& output) {
    const std::string text = argument_text(use);
    const std::string name(use.text());
    auto [entry, is_new] = pasted_.try_emplace(name);
    if (is_new) entry->second = tokenize(sources_.add(name, name[0] == '@' ? c_quote(text) : text, Origin::user));
    charge(entry->second.size(), use);
    const Expansion& expansion = sources_.add_expansion(name, use.where);
    for (const Token& token : entry->second) {
      output.push_back(token);
      output.back().where.expansion = &expansion;
      if (&token == &entry->second.front()) output.back().follows_space = use.follows_space;
    }
  }

  const Environment& environment_;
  Sources& sources_;
  Tokens pending_;  ///< The next token is the last.
  Preprocessed result_;
  std::unordered_map<std::string, Tokens> pasted_;
  size_t expanded_tokens_ = 0;
};

}  // namespace

Preprocessed preprocess(const SourceFile& file, const Environment& environment, Sources& sources) {
  if (file.text().size() > max_script_bytes) {
    throw Error("size-limit", fmt::format("'{}' is larger than {} MiB", file.name(), max_script_bytes >> 20),
                "check that it is a script; split a generated one into tapsets");
  }
  if (file.text().starts_with("\xff\xfe") || file.text().starts_with("\xfe\xff")) {
    throw Error("bad-encoding", fmt::format("'{}' is saved as UTF-16", file.name()),
                "save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8");
  }
  return Preprocessor(file, environment, sources).run();
}

const std::vector<std::string_view>& builtin_operators() {
  static const std::vector<std::string_view> names{
      "@avg",   "@cast",     "@choose_defined", "@const",       "@count",      "@defined",
      "@entry", "@enum",     "@enumname",       "@hist_linear", "@hist_log",   "@kregister",
      "@max",   "@min",      "@perf",           "@probewrite",  "@sum",        "@uregister",
      "@var",   "@variance", "@kderef",         "@uderef",      "@percentile", "@__stand_in"};
  return names;
}

bool is_builtin_operator(std::string_view name) {
  const std::vector<std::string_view>& names = builtin_operators();
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace spile::syntax
