// printf formats, parsed at translation time.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/node.hpp"

namespace spile::ir {

struct FormatPiece {
  /// For a width or precision that is `*`.
  static constexpr int from_argument = -2;
  static constexpr int unspecified = -1;
  /// For a value that print() and its kin show as %d or %s, whichever its type turns out to need.
  static constexpr char by_type = 'v';

  std::string text;     ///< Comes before the conversion.
  char conversion = 0;  ///< 0 if the piece is only text.
  std::string flags;
  int width = unspecified;
  int precision = unspecified;
};

struct Format {
  std::vector<FormatPiece> pieces;

  /// One for each argument, `*`s included.
  std::vector<Type> argument_types() const;
  bool reads_memory() const;
  /// A format string that means the same.
  std::string spelling() const;
};

/// Throws an Error with no place.
Format parse_format(std::string_view text);

}  // namespace spile::ir
