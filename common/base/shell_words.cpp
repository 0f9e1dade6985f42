#include "base/shell_words.hpp"

#include <wordexp.h>

#include <cstdlib>

#include "base/text.hpp"

namespace spile {
namespace {

struct Scan {
  std::string code;  ///< Up to a comment.
  bool has_more_lines = false;
  /// Arithmetic, a shell's own parameters and the like, which wordexp() would take from this process or get wrong.
  bool has_shell_expansion = false;
};

bool names_set_variable(std::string_view text) {
  const bool has_braces = text.starts_with('{');
  if (has_braces) text.remove_prefix(1);
  size_t length = 0;
  while (length < text.size() && (std::isalnum(text[length] & 0xff) != 0 || text[length] == '_')) length++;
  const std::string name(text.substr(0, length));
  if (has_braces && !text.substr(length).starts_with('}')) return false;
  return is_identifier(name) && name != "_" && std::getenv(name.c_str()) != nullptr;
}

Scan scan(std::string_view line) {
  Scan result{std::string(line)};
  char quote = 0;
  bool starts_word = true;
  for (size_t at = 0; at < line.size(); at++) {
    const char letter = line[at];
    if (letter == quote) {
      quote = 0;
    } else if (quote == '\'') {
      continue;
    } else if (letter == '\\') {
      at++;
    } else if (letter == '$') {
      result.has_shell_expansion = result.has_shell_expansion || !names_set_variable(line.substr(at + 1));
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (letter == '#' && starts_word) {
      result.code.resize(at);
      result.has_more_lines = contains(line.substr(at), "\n");
      break;
    }
    starts_word = quote == 0 && (letter == ' ' || letter == '\t');
  }
  return result;
}

}  // namespace

std::optional<std::vector<std::string>> expand_words(const std::string& line) {
  wordexp_t expansion{};
  if (wordexp(scan(line).code.c_str(), &expansion, WRDE_NOCMD) != 0) return std::nullopt;
  std::vector<std::string> words(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
  wordfree(&expansion);
  return words;
}

std::optional<std::vector<std::string>> split_command(const std::string& line) {
  const Scan scanned = scan(line);
  if (scanned.has_more_lines || scanned.has_shell_expansion) return std::nullopt;
  std::optional<std::vector<std::string>> words = expand_words(line);
  if (!words || words->empty()) return std::nullopt;
  const std::string& first = words->front();
  const bool sets_variable = contains(first, "=") && is_identifier(first.substr(0, first.find('=')));
  return sets_variable ? std::nullopt : words;
}

}  // namespace spile
