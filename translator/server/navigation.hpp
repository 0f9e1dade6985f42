// What the word at a place in a script stands for.
#pragma once

#include "server/cursor.hpp"

namespace spile::server {

/// The protocol's Hover, or null.
Json hover(const Document& document, const Cursor& cursor);
/// A list of the protocol's Locations.
Json find_definitions(const Document& document, const Cursor& cursor);

}  // namespace spile::server
