#include "server/cursor.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "sema/elaborate.hpp"

namespace spile::server {
namespace {

using syntax::Token;
using syntax::TokenKind;

bool is_in_word(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_' || character == '$';
}

uint32_t end_of(const Token& token) {
  return token.where.offset + token.where.length;
}

int nesting_of(const Token& token, std::string_view opening, std::string_view closing) {
  if (token.text().size() != 1) return 0;
  return contains(opening, token.text()) ? 1 : contains(closing, token.text()) ? -1 : 0;
}

/// A brace that follows a dot, or starts a point, holds alternatives.
size_t start_of_body(const std::vector<Token>& tokens) {
  for (size_t i = 2; i < tokens.size(); i++) {
    const Token& before = tokens[i - 1];
    if (tokens[i].is("{") && !before.is(".") && !before.is(",") && !before.is("=") && !before.is("{")) return i;
  }
  return tokens.size();
}

/// `gap` lies between tokens, and ends at the cursor.
bool ends_in_comment(std::string_view gap) {
  while (!gap.empty()) {
    gap.remove_prefix(std::min(gap.find_first_of("#/"), gap.size()));
    if (gap.empty()) return false;
    const std::string_view closing = gap.starts_with("/*") ? "*/" : "\n";
    const size_t end = gap.find(closing, closing.size());
    if (end == std::string_view::npos) return true;
    gap.remove_prefix(end + closing.size());
  }
  return false;
}

}  // namespace

Cursor::Cursor(const Document& document, uint32_t offset)
    : text(document.source().text()), offset(offset), word_start(offset), word_end(offset) {
  while (word_start > 0 && is_in_word(text[word_start - 1])) word_start--;
  while (word_end < text.size() && is_in_word(text[word_end])) word_end++;
  if (word_start > 0 && text[word_start - 1] == '@') word_start--;

  bool is_in_string = false;
  uint32_t last_end = 0;
  for (const Token& token : tokens_of(document.source())) {
    if (token.where.offset >= word_start) break;
    last_end = end_of(token);
    if (token.is("/*") || token.is("%{") || (token.text().starts_with("%{") && last_end > offset)) {
      place = Place::comment;
      return;
    }
    const bool is_open_here = token.is("\"") && !contains(text.substr(last_end, offset - last_end), "\n");
    if (is_open_here || (token.kind == TokenKind::string && last_end > offset)) {
      is_in_string = true;
      word_start = token.where.offset + 1;
      break;
    }
    // These start a definition wherever they are, so one that is not closed does not swallow the rest.
    const bool starts_definition = token.is("probe") || token.is("function") || token.is("global");
    if (starts_definition && (tokens.empty() || !tokens.back().is("."))) tokens.clear();
    tokens.push_back(token);
  }

  int depth = 0;
  const size_t body = start_of_body(tokens);
  for (size_t i = body; i < tokens.size(); i++) depth += nesting_of(tokens[i], "{", "}");
  const bool is_in_point = !tokens.empty() && tokens[0].is("probe") && body == tokens.size();
  if (is_in_string) {
    place = is_in_point ? Place::string_in_point : Place::string;
  } else if (last_end <= offset && ends_in_comment(text.substr(last_end, offset - last_end))) {
    place = Place::comment;
  } else if (is_in_point || depth > 0) {
    place = is_in_point ? Place::probe_point : Place::body;
  }
}

std::string Cursor::point_before_word() const {
  std::string point;
  for (const Token& token : tokens) {
    const bool comes_before = token.is(",") || token.is("=") || token.is("+=") || &token == tokens.data();
    point = comes_before ? "" : point + std::string(token.text());
  }
  return point;
}

std::string Cursor::points_of_body() const {
  const size_t body = start_of_body(tokens);
  if (body == tokens.size() || !tokens[0].is("probe")) return {};
  uint32_t start = end_of(tokens[0]);
  for (size_t i = 0; i < body; i++) start = tokens[i].is("=") || tokens[i].is("+=") ? end_of(tokens[i]) : start;
  return std::string(text.substr(start, tokens[body].where.offset - start));
}

std::string_view Cursor::owner_of_member() const {
  if (tokens.size() < 2 || !tokens.back().is("->")) return {};
  size_t first = tokens.size() - 1;
  for (int depth = 0; first > 0; first--) {
    const Token& token = tokens[first - 1];
    const Token& next = tokens[first];
    const bool is_name = token.kind == TokenKind::word || token.kind == TokenKind::at_word;
    const bool ends_operand = is_name || nesting_of(token, "", ")]") != 0;
    const bool continues = depth > 0 || token.is("->") || (ends_operand && (next.is("->") || next.is("["))) ||
                           (is_name && next.is("(") && !next.follows_space);
    if (!continues) break;
    depth -= nesting_of(token, "([", ")]");
  }
  return text.substr(tokens[first].where.offset, tokens.back().where.offset - tokens[first].where.offset);
}

std::string Cursor::script_ending_with(const std::string& statement) const {
  // Statements need nothing between them, so a line that starts outside any brackets is taken to start one.
  uint32_t end = 0;
  int blocks = 0;
  int brackets = 0;
  for (size_t i = start_of_body(tokens); i < tokens.size(); i++) {
    const Token& token = tokens[i];
    blocks += nesting_of(token, "{", "}");
    brackets += nesting_of(token, "([", ")]");
    const uint32_t next = i + 1 < tokens.size() ? tokens[i + 1].where.offset : end_of(token);
    const bool ends_operand = token.kind != TokenKind::other || token.is(")") || token.is("]");
    const bool ends_line = ends_operand && contains(text.substr(end_of(token), next - end_of(token)), "\n");
    if (nesting_of(token, "{", "}") != 0 || (brackets == 0 && (token.is(";") || ends_line))) end = end_of(token);
  }
  return std::string(text.substr(0, end)) + "\n" + statement + std::string(std::max(blocks, 0), '}');
}

std::vector<std::string> variables_at(const Document& document, const std::string& points) {
  std::vector<std::string> lines;
  document.inspect("probe " + points + " {}", [&](library::Library& library, probes::Targets& targets) {
    if (!targets.diagnostics().failed()) {
      lines = sema::list_probes(library, probes::builtin_probe_points(), targets, document.options().sema, true,
                                targets.diagnostics());
    }
  });
  std::vector<std::string> common;
  for (const std::string& line : lines) {
    // A C type may have spaces, and a name comes before a colon.
    std::vector<std::string> variables;
    for (const std::string& word : split(line.substr(line.rfind('"') + 1), " ")) {
      const bool starts_variable = contains(word, ":") && is_in_word(word[0]) && !contains(word, "::");
      if (starts_variable) variables.push_back(word);
      if (!starts_variable && !variables.empty()) variables.back() += " " + word;
    }
    if (&line == lines.data()) common = variables;
    std::erase_if(common, [&](const std::string& variable) { return std::ranges::count(variables, variable) == 0; });
  }
  return common;
}

}  // namespace spile::server
