// What passes 1 and 2 say of a script, with the fixes that their hints come to.
#pragma once

#include "server/document.hpp"

namespace spile::server {

/// A list of objects, each with the protocol's "diagnostic" and its code "actions".
Json find_problems(const Document& document);

}  // namespace spile::server
