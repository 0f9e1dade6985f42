// JSON and CTF hold UTF-8, and the text of scripts and programs is any bytes.
#pragma once

#include <string>
#include <string_view>

namespace spile::staprun {

/// With U+FFFD in place of each byte that is not part of a valid character.
std::string valid_utf8(std::string_view bytes);
/// How many bytes at the end may be the start of a character that is not complete yet.
size_t unfinished_utf8(std::string_view bytes);

}  // namespace spile::staprun
