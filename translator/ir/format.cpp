#include "ir/format.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::ir {
namespace {

constexpr int max_width = 30000;

std::string_view take_while(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

int take_size(std::string_view& text, int otherwise) {
  if (text.starts_with('*')) {
    text.remove_prefix(1);
    return FormatPiece::from_argument;
  }
  const std::string_view digits = take_while(text, "0123456789");
  int size = 0;
  for (const char digit : digits) {
    size = size * 10 + (digit - '0');
    if (size > max_width) throw Error("bad-format", fmt::format("a width or precision cannot exceed {}", max_width));
  }
  return digits.empty() ? otherwise : size;
}

void take_conversion(std::string_view& text, FormatPiece& piece) {
  const std::string_view start = text;
  piece.flags = take_while(text, "-+ #0");
  piece.width = take_size(text, FormatPiece::unspecified);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    piece.precision = take_size(text, 0);
  }
  take_while(text, "l");  // Every number is 64 bits wide.
  if (text.empty() || !contains("diuoxXpcsbmM", text.substr(0, 1))) {
    throw Error("bad-format",
                fmt::format("{} is not a conversion",
                            c_quote("%" + std::string(start.substr(0, start.size() - text.size() + 1)))),
                "use one of %d %i %u %o %x %X %p %c %s %b %m %M, or %% for a percent sign");
  }
  piece.conversion = text[0] == 'i' ? 'd' : text[0];
  text.remove_prefix(1);
}

std::string spell_size(int size) {
  if (size == FormatPiece::unspecified) return "";
  return size == FormatPiece::from_argument ? "*" : std::to_string(size);
}

}  // namespace

std::vector<Type> Format::argument_types() const {
  std::vector<Type> types;
  for (const FormatPiece& piece : pieces) {
    if (piece.width == FormatPiece::from_argument) types.push_back(Type::number);
    if (piece.precision == FormatPiece::from_argument) types.push_back(Type::number);
    if (piece.conversion == FormatPiece::by_type) {
      types.push_back(Type::unknown);
    } else if (piece.conversion != 0) {
      types.push_back(piece.conversion == 's' ? Type::string : Type::number);
    }
  }
  return types;
}

bool Format::reads_memory() const {
  return std::any_of(pieces.begin(), pieces.end(),
                     [](const FormatPiece& piece) { return piece.conversion == 'm' || piece.conversion == 'M'; });
}

std::string Format::spelling() const {
  std::string text;
  for (const FormatPiece& piece : pieces) {
    text += replace_all(piece.text, "%", "%%");
    if (piece.conversion == 0) continue;
    text += fmt::format("%{}{}{}{}{}", piece.flags, spell_size(piece.width),
                        piece.precision == FormatPiece::unspecified ? "" : ".", spell_size(piece.precision),
                        piece.conversion);
  }
  return text;
}

Format parse_format(std::string_view text) {
  Format format;
  FormatPiece piece;
  while (!text.empty()) {
    const bool converts = text[0] == '%' && text.size() > 1 && text[1] != '%';
    if (converts) {
      text.remove_prefix(1);
      take_conversion(text, piece);
      format.pieces.push_back(std::move(piece));
      piece = {};
    } else {
      piece.text += text[0];
      text.remove_prefix(text.starts_with("%%") ? 2 : 1);
    }
  }
  if (!piece.text.empty()) format.pieces.push_back(std::move(piece));
  return format;
}

}  // namespace spile::ir
