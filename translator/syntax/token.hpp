// Tokens, and the lexer that makes them.
#pragma once

#include <string_view>
#include <vector>

#include "base/source.hpp"

namespace spile::syntax {

/// What the preprocessor needs to know about a token's type.
enum class TokenKind { word, at_word, argument, number, string, other };

struct Token {
  TokenKind kind = TokenKind::other;
  int type = 0;  ///< The generated lexer's number for it.
  bool follows_space = false;
  Location where;

  std::string_view text() const { return where.text(); }
  bool is(std::string_view spelling) const { return text() == spelling; }
};

/// Splits a file into tokens. Malformed ones are kept, since a skipped branch may hold anything.
std::vector<Token> tokenize(const SourceFile& file);

/// The words that the lexer keeps for itself.
std::vector<std::string> keywords();

/// The bytes that a string token stands for.
std::string string_value(const Token& token);

}  // namespace spile::syntax
