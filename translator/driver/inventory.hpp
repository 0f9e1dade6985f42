// --dump-functions and --dump-probe-aliases.
#pragma once

#include <string>
#include <vector>

#include "library/library.hpp"

namespace spile::driver {

/// Names that start with an underscore are the tapsets' own, and are left out unless `with_internal`.
std::vector<std::string> list_functions(library::Library& library, bool with_internal);
std::vector<std::string> list_aliases(library::Library& library, bool with_internal);

}  // namespace spile::driver
