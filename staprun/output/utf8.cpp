#include "staprun/output/utf8.hpp"

#include <algorithm>
#include <array>

namespace spile::staprun {
namespace {

bool is_continuation(unsigned char byte) {
  return (byte & 0xc0) == 0x80;
}

/// 0 if no character starts with this byte.
size_t promised_length(unsigned char first) {
  if (first < 0x80) return 1;
  if (first < 0xc2 || first > 0xf4) return 0;
  if (first < 0xe0) return 2;
  return first < 0xf0 ? 3 : 4;
}

/// Of the character that `bytes` start with; 0 if it is cut short, overlong, a surrogate or beyond Unicode.
size_t character_length(std::string_view bytes) {
  const size_t length = promised_length(bytes[0]);
  if (length <= 1) return length;
  if (length > bytes.size() || !std::all_of(bytes.begin() + 1, bytes.begin() + length, is_continuation)) return 0;
  char32_t code = bytes[0] & (0x7f >> length);
  for (size_t i = 1; i < length; i++) code = code << 6 | (bytes[i] & 0x3f);
  constexpr std::array<char32_t, 5> least_for_length{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least_for_length[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  if (std::all_of(bytes.begin(), bytes.end(), [](unsigned char byte) { return byte < 0x80; }))
    return std::string(bytes);
  std::string text;
  while (!bytes.empty()) {
    const size_t length = character_length(bytes);
    text += length > 0 ? bytes.substr(0, length) : "\ufffd";
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return text;
}

size_t unfinished_utf8(std::string_view bytes) {
  for (size_t count = 1; count <= std::min<size_t>(bytes.size(), 3); count++) {
    const char byte = bytes[bytes.size() - count];
    if (!is_continuation(byte)) return promised_length(byte) > count ? count : 0;
  }
  return 0;
}

}  // namespace spile::staprun
