#include "syntax/token.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <climits>

#include "StapLexer.h"
#include "base/text.hpp"
#include "syntax/limits.hpp"
#include "syntax/tree_builder.hpp"

namespace spile::syntax {
namespace {

using grammar::StapLexer;

/// Feeds the lexer bytes. ANTLR's own stream would reject text that is not UTF-8.
class ByteStream : public antlr4::CharStream {
 public:
  explicit ByteStream(std::string_view bytes) : bytes_(bytes) {}

  void consume() override { position_++; }
  size_t LA(ssize_t distance) override {
    const size_t at = position_ + distance - (distance > 0 ? 1 : 0);
    return at < bytes_.size() ? static_cast<unsigned char>(bytes_[at]) : EOF;
  }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  size_t index() override { return position_; }
  void seek(size_t index) override { position_ = index; }
  size_t size() override { return bytes_.size(); }
  std::string getSourceName() const override { return {}; }
  std::string getText(const antlr4::misc::Interval& range) override {
    return std::string(bytes_.substr(range.a, range.length()));
  }
  std::string toString() const override { return std::string(bytes_); }

 private:
  std::string_view bytes_;
  size_t position_ = 0;
};

TokenKind kind_of(size_t type) {
  switch (type) {
    case StapLexer::Identifier: return TokenKind::word;
    case StapLexer::AtWord: return TokenKind::at_word;
    case StapLexer::Argument: return TokenKind::argument;
    case StapLexer::Number: return TokenKind::number;
    case StapLexer::String: return TokenKind::string;
    default: return type >= StapLexer::Break && type <= StapLexer::While ? TokenKind::word : TokenKind::other;
  }
}

/// Takes up to `most` digits from the front of `text`.
size_t take_number(std::string_view& text, int base, int most) {
  constexpr std::string_view digits = "0123456789abcdef";
  size_t value = 0;
  for (; most > 0 && !text.empty(); most--, text.remove_prefix(1)) {
    const size_t digit = digits.substr(0, base).find(static_cast<char>(std::tolower(text[0])));
    if (digit == std::string_view::npos) break;
    value = value * base + digit;
  }
  return value;
}

char checked_byte(size_t value, const Token& token) {
  if (value <= UCHAR_MAX) return static_cast<char>(value);
  throw Error("bad-escape", fmt::format("'\\{:o}' is more than a byte", value), token.where,
              "an octal escape goes up to \\377");
}

std::string as_utf8(size_t character, const Token& token) {
  if (character > 0x10ffff || (character >= 0xd800 && character <= 0xdfff)) {
    throw Error("bad-escape", fmt::format("U+{:X} is not a character", character), token.where,
                "give a Unicode code point");
  }
  constexpr std::array<size_t, 4> leads{0x00, 0xc0, 0xe0, 0xf0};
  int extra = int{character >= 0x80} + int{character >= 0x800} + int{character >= 0x10000};
  std::string bytes(1, static_cast<char>(leads[extra] | character >> (6 * extra)));
  while (extra-- > 0) bytes += static_cast<char>(0x80 | ((character >> (6 * extra)) & 0x3f));
  return bytes;
}

bool starts_with_hexadecimal(std::string_view text, size_t digits) {
  return text.size() >= digits && text.find_first_not_of("0123456789abcdefABCDEF") >= digits;
}

/// Refuses what the parser would, before a huge file's tokens have all been made.
class NestingGuard {
 public:
  void see(const Token& token) {
    // Far over the limit, since the arms of conditionals may each open a bracket that is closed once.
    constexpr int hopeless = 50 * max_nesting;
    const std::string_view text = token.text();
    const bool opens = text == "(" || text == "[" || text == "{" || text == "%(";
    if (opens) depth_++;
    if (text == ")" || text == "]" || text == "}" || text == "%)") depth_--;
    prefixes_ = token.kind == TokenKind::other && contains("++--!~&", text) ? prefixes_ + 1 : 0;
    if (depth_ > hopeless || prefixes_ > hopeless) throw too_deep(token.where);
  }

 private:
  int depth_ = 0;
  int prefixes_ = 0;
};

}  // namespace

std::vector<Token> tokenize(const SourceFile& file) {
  ByteStream input(file.text());
  StapLexer lexer(&input);
  std::vector<Token> tokens;
  NestingGuard guard;
  size_t previous_end = std::string::npos;
  for (auto token = lexer.nextToken(); token->getType() != antlr4::Token::EOF; token = lexer.nextToken()) {
    const size_t type = token->getType();
    const size_t start = token->getStartIndex();
    const size_t end = token->getStopIndex() + 1;
    tokens.push_back({kind_of(type),
                      static_cast<int>(type),
                      start != previous_end,
                      {&file, static_cast<uint32_t>(start), static_cast<uint32_t>(end - start)}});
    previous_end = end;
    guard.see(tokens.back());
    // The rest of the file is inside it. Going on would search to the end again at every later opening.
    if (type == StapLexer::UnclosedComment || type == StapLexer::UnclosedEmbeddedC) break;
    if (type == StapLexer::UnclosedString) input.seek(std::min(file.text().find('\n', end), file.text().size()));
  }
  return tokens;
}

std::vector<std::string> keywords() {
  ByteStream nothing("");
  const StapLexer lexer(&nothing);
  std::vector<std::string> words;
  for (size_t type = StapLexer::Break; type <= StapLexer::While; type++) {
    const std::string quoted(lexer.getVocabulary().getLiteralName(type));
    words.push_back(quoted.substr(1, quoted.size() - 2));
  }
  return words;
}

std::string string_value(const Token& token) {
  constexpr std::string_view letters = "abfnrtv";
  constexpr std::string_view controls = "\a\b\f\n\r\t\v";
  std::string value;
  std::string_view rest = token.text().substr(1, token.text().size() - 2);
  while (!rest.empty()) {
    const bool escaped = rest[0] == '\\';
    if (escaped) rest.remove_prefix(1);
    const char character = rest[0];
    if (escaped && character >= '0' && character <= '7') {
      value += checked_byte(take_number(rest, 8, 3), token);
      continue;
    }
    rest.remove_prefix(1);
    const size_t code_point_digits = character == 'U' ? 8 : 4;
    if (escaped && character == 'x' && starts_with_hexadecimal(rest, 1)) {
      value += checked_byte(take_number(rest, 16, 2), token);
    } else if (escaped && (character == 'u' || character == 'U') && starts_with_hexadecimal(rest, code_point_digits)) {
      value += as_utf8(take_number(rest, 16, static_cast<int>(code_point_digits)), token);
    } else if (escaped && letters.find(character) != std::string_view::npos) {
      value += controls[letters.find(character)];
    } else if (!escaped || character != '\n') {
      value += character;
    }
  }
  return value;
}

}  // namespace spile::syntax
