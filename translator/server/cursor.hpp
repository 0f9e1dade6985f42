// What surrounds a place in a script that may be half typed. It goes by tokens alone.
#pragma once

#include <string>
#include <vector>

#include "server/document.hpp"
#include "syntax/token.hpp"

namespace spile::server {

struct Cursor {
  enum class Place { comment, top_level, probe_point, string_in_point, string, body };

  Cursor(const Document& document, uint32_t offset);

  /// The text from the word's start to the cursor, and the whole word.
  std::string_view prefix() const { return text.substr(word_start, offset - word_start); }
  std::string_view word() const { return text.substr(word_start, word_end - word_start); }
  /// The probe point that the cursor is in, up to the word.
  std::string point_before_word() const;
  /// Of a probe's body: the points that it is for. Otherwise empty.
  std::string points_of_body() const;
  /// The expression before a `->` that the word follows; empty if it follows none.
  std::string_view owner_of_member() const;
  /// The script up to the statement that the cursor is in, with `statement` in its place, and its blocks closed.
  std::string script_ending_with(const std::string& statement) const;

  std::string_view text;
  uint32_t offset, word_start, word_end;
  Place place = Place::top_level;
  /// Those of the definition that the cursor is in, up to the word.
  std::vector<syntax::Token> tokens;
};

/// What `stap -L` says of these points: the variables that all have, each as "name:type".
std::vector<std::string> variables_at(const Document& document, const std::string& points);

}  // namespace spile::server
