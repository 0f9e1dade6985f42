// What could be typed at a place in a script.
#pragma once

#include "server/cursor.hpp"

namespace spile::server {

/// The protocol's CompletionList.
Json complete(const Document& document, const Cursor& cursor);

}  // namespace spile::server
