#include "syntax/rewriter.hpp"

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text.hpp"

namespace spile::syntax {
namespace {

using Tokens = std::vector<Token>;

/// Keeps the search short in a huge script. In tokens, each way from the message's place.
constexpr size_t reach = 64;

bool is_one_of(std::string_view text, std::string_view choices) {
  return std::ranges::any_of(split(choices, "|"), [&](const std::string& choice) {
    return choice.size() > 1 ? glob_match(choice, std::string(text)) : choice == text;
  });
}

bool is_name(const Token& token) {
  static const std::vector<std::string> reserved = keywords();
  return token.kind == TokenKind::word && std::ranges::find(reserved, token.text()) == reserved.end();
}

bool is_type_word(const Token& token) {
  return is_one_of(token.text(),
                   "int|long|short|char|void|bool|unsigned|signed|const|static|double|float|string|size_t|ssize_t|"
                   "pid_t|[us]8|[us]16|[us]32|[us]64|int[0-9]*|uint[0-9]*");
}

/// These give the index after the construct that starts at `at`, or `at` itself if none does.
size_t skip_type(const Tokens& tokens, size_t at) {
  size_t end = at;
  while (end < tokens.size() && is_type_word(tokens[end])) end++;
  if (end + 1 < tokens.size() && tokens[end].is("struct") && is_name(tokens[end + 1])) end += 2;
  while (end > at && end < tokens.size() && tokens[end].is("*")) end++;
  return end;
}

size_t skip_brackets(const Tokens& tokens, size_t at, std::string_view opening) {
  if (at >= tokens.size() || !tokens[at].is(opening)) return at;
  int depth = 0;
  for (size_t end = at; end < std::min(tokens.size(), at + 2 * reach); end++) {
    if (tokens[end].is("(") || tokens[end].is("[")) depth++;
    if ((tokens[end].is(")") || tokens[end].is("]")) && --depth == 0) return end + 1;
  }
  return at;
}

size_t skip_value(const Tokens& tokens, size_t at, bool takes_dots) {
  if (at > 0 && tokens[at - 1].is("->")) return at;
  const bool is_named = is_name(tokens[at]) || tokens[at].kind == TokenKind::at_word;
  const bool is_atom = is_named || (tokens[at].kind != TokenKind::other && tokens[at].kind != TokenKind::word);
  size_t end = is_atom ? at + 1 : at;
  if (is_named || !is_atom) end = skip_brackets(tokens, end, "(");
  while (end > at && end + 1 < tokens.size()) {
    const bool is_dot = takes_dots && tokens[end].is(".") && !tokens[end].follows_space &&
                        is_identifier(tokens[end + 1].text()) && skip_brackets(tokens, end + 2, "(") == end + 2;
    const size_t next = is_dot || tokens[end].is("->") ? end + 2 : skip_brackets(tokens, end, "[");
    if (next == end) break;
    end = next;
  }
  return end;
}

/// One token, or a pair of brackets with its contents, that does not end a statement.
size_t skip_piece(const Tokens& tokens, size_t at) {
  if (at == tokens.size() || is_one_of(tokens[at].text(), ";|{|}|)|]")) return at;
  return tokens[at].is("(") || tokens[at].is("[") ? skip_brackets(tokens, at, tokens[at].text()) : at + 1;
}

Location span(const Token& first, const Token& last) {
  return {first.where.file, first.where.offset, last.where.offset + last.where.length - first.where.offset};
}

class Match {
 public:
  Match(const Habit& habit, const Tokens& tokens, size_t anchor)
      : habit_(habit), tokens_(tokens), anchor_(anchor), elements_(split(habit.pattern, " ")) {}

  bool starts_at(size_t start) {
    bounds_.assign(elements_.size() + 1, start);
    return matches_from(0);
  }

  size_t bound(size_t element) const { return bounds_[element]; }
  Location extent() const { return span(tokens_[bounds_.front()], tokens_[bounds_.back() - 1]); }

  std::string fill(std::string_view form) const {
    std::string text;
    for (size_t i = 0; i < form.size(); i++) {
      const bool changes = form.substr(i).starts_with("#!");
      const size_t digit = i + (changes ? 2 : 1);
      if (form[i] != '#' || digit >= form.size() || std::isdigit(form[digit]) == 0) {
        text += form[i];
        continue;
      }
      const std::string_view part = text_of(form[digit] - '0');
      text += changes ? habit_.change(part) : std::string(part);
      i = digit;
    }
    return text;
  }

 private:
  std::string_view text_of(size_t number) const {
    if (number == 0) return extent().text();
    const size_t first = bounds_[number - 1];
    const size_t end = bounds_[number];
    if (elements_[number - 1] != "TEXT") return first == end ? "" : span(tokens_[first], tokens_[end - 1]).text();
    // The spaces at its ends count.
    const std::string_view quoted = span(tokens_[first - 1], tokens_[end]).text();
    return quoted.substr(1, quoted.size() - 2);
  }

  bool is_on_line_of(size_t token, size_t other) const {
    return token < tokens_.size() && tokens_[token].where.line() == tokens_[other].where.line();
  }

  /// Where an element that starts at `at` may end, shortest first.
  std::vector<size_t> ends_of(std::string_view element, size_t at) const {
    if (at == tokens_.size()) return {};
    if (element == "KEYS") return {skip_brackets(tokens_, at, "[")};
    if (element == "TEXT" || element == "LIST" || element == "...") {
      std::vector<size_t> ends{at};
      for (size_t end = at; end < at + reach; ends.push_back(end)) {
        const size_t next = element != "TEXT" ? skip_piece(tokens_, end) : end + (is_on_line_of(end, at - 1) ? 1 : 0);
        if (next == std::exchange(end, next)) break;
      }
      return ends;
    }
    const size_t end = skip(element, at);
    return end == at ? std::vector<size_t>() : std::vector{end};
  }

  size_t skip(std::string_view element, size_t at) const {
    if (element == "NAME") return is_name(tokens_[at]) ? at + 1 : at;
    if (element == "TYPE") return at > 0 && is_type_word(tokens_[at - 1]) ? at : skip_type(tokens_, at);
    if (element == "VALUE") return skip_value(tokens_, at, false);
    if (element == "DOTTED") {
      const size_t end = is_one_of(tokens_[at].text(), "$*|@cast|@var") ? skip_value(tokens_, at, true) : at;
      return end > skip_value(tokens_, at, false) ? end : at;
    }
    if (element != "LINE") return is_one_of(tokens_[at].text(), element) ? at + 1 : at;
    size_t end = at;
    while (tokens_[at].kind != TokenKind::other && is_on_line_of(end, end - 1) && !tokens_[end].is("else")) {
      const size_t next = skip_piece(tokens_, end);
      if (next == std::exchange(end, next)) break;
    }
    return end;
  }

  bool matches_from(size_t index) {
    if (index == elements_.size()) return holds_anchor();
    const std::string_view element = elements_[index];
    return std::ranges::any_of(ends_of(element.substr(element.starts_with('`') ? 1 : 0), bounds_[index]),
                               [&](size_t end) {
                                 bounds_[index + 1] = end;
                                 return matches_from(index + 1);
                               });
  }

  bool holds_anchor() const {
    for (size_t i = 0; i < elements_.size(); i++) {
      if (anchor_ < bounds_[i] || anchor_ >= bounds_[i + 1]) continue;
      return contains(habit_.pattern, "`") ? elements_[i].starts_with('`') && anchor_ == bounds_[i]
                                           : elements_[i] != "...";
    }
    return false;
  }

  const Habit& habit_;
  const Tokens& tokens_;
  size_t anchor_;
  std::vector<std::string> elements_;
  std::vector<size_t> bounds_;  ///< Element i is the tokens from bounds_[i] up to bounds_[i + 1].
};

bool is_in_scope(Habit::Scope scope, const Rewriter::Script& script, size_t at) {
  if (scope == Habit::Scope::body || script.depths[at] > 0) return scope == Habit::Scope::body && script.depths[at] > 0;
  return scope == Habit::Scope::outside_bodies || at == 0 || is_one_of(script.tokens[at - 1].text(), "}|;") ||
         script.tokens[at - 1].where.line() < script.tokens[at].where.line();
}

std::vector<Location> other_uses(const Habit& habit, const Match& match, const Rewriter::Script& script) {
  const Tokens& tokens = script.tokens;
  const size_t name = match.bound(0);
  const size_t length = match.bound(habit.name_elements) - name;
  const auto is_near = [&](size_t at) { return !habit.declaration.empty() || script.depths[at] > 0; };
  size_t first = name;
  while (first > 1 && is_near(first - 1)) first--;
  std::vector<Location> uses;
  for (size_t at = first; length > 0 && at + length < tokens.size() && is_near(at); at++) {
    const Location use = span(tokens[at], tokens[at + length - 1]);
    const bool is_same = use.text() == span(tokens[name], tokens[name + length - 1]).text();
    const bool is_own =
        use.offset >= match.extent().offset && use.offset < match.extent().offset + match.extent().length;
    if (is_same && !is_own && at > 0 && !tokens[at - 1].is("->") && !tokens[at + length].is("(")) uses.push_back(use);
  }
  return uses;
}

void reword(const Habit& habit, const Match& match, const Rewriter::Script& script, Report& report) {
  Diagnostic& diagnostic = report.diagnostic;
  report.extents = {match.extent()};
  if (!habit.hint.empty()) diagnostic.hint = match.fill(habit.hint);
  if (!habit.message.empty()) {
    report.is_reworded = true;
    diagnostic.message = match.fill(habit.message);
    diagnostic.where.offset = match.extent().offset;
    diagnostic.where.length = match.extent().length;
    diagnostic.notes.clear();
  }
  if (!habit.declaration.empty()) {
    // After any #! line and opening comment.
    const Location top{diagnostic.where.file, script.tokens[0].where.offset, 0};
    diagnostic.fix.push_back({top, match.fill(habit.declaration) + "\n"});
  }
  if (habit.replacement) diagnostic.fix.push_back({match.extent(), match.fill(*habit.replacement)});
  for (const Location& use : other_uses(habit, match, script)) {
    diagnostic.fix.push_back({use, match.fill(habit.new_name)});
    report.extents.push_back(use);
  }
}

}  // namespace

const Rewriter::Script& Rewriter::script_of(const SourceFile& file) {
  const auto [entry, is_new] = scripts_.try_emplace(&file);
  Script& script = entry->second;
  if (!is_new) return script;
  script.tokens = tokenize(file);
  int depth = 0;
  for (const Token& token : script.tokens) {
    script.depths.push_back(depth);
    if (token.is("{")) depth++;
    if (token.is("}") && depth > 0) depth--;
  }
  return script;
}

bool Rewriter::apply(const Habit& habit, Report& report) {
  const Diagnostic& diagnostic = report.diagnostic;
  const Location& where = diagnostic.where;
  if (!where || where.file->origin() != Origin::user || !is_one_of(diagnostic.tag, habit.tags)) return false;
  if (habit.yields_to_spelling && diagnostic.hint.starts_with("did you mean")) return false;
  const Script& script = script_of(*where.file);
  const auto found =
      std::ranges::lower_bound(script.tokens, where.offset, {}, [](const Token& token) { return token.where.offset; });
  if (found == script.tokens.end()) return false;
  const size_t anchor = found - script.tokens.begin();
  Match match(habit, script.tokens, anchor);
  for (size_t back = 0; back <= std::min(anchor, reach); back++) {
    if (!is_in_scope(habit.scope, script, anchor - back) || !match.starts_at(anchor - back)) continue;
    reword(habit, match, script, report);
    return true;
  }
  return false;
}

std::string without_types(std::string_view text) {
  const SourceFile file("", text, Origin::user);
  const Tokens tokens = tokenize(file);
  std::string rest;
  for (size_t at = skip_type(tokens, 0); at < tokens.size(); at = skip_type(tokens, at + 1))
    rest += std::string(tokens[at].text()) + (tokens[at].is(",") ? " " : "");
  return rest;
}

}  // namespace spile::syntax
