#pragma once

#include <string>
#include <vector>

#include "probes/targets.hpp"

namespace spile::driver {

/// --type NAME [MODULE]: a type's members or constants. `module` is a list as @cast takes. Throws if there is none.
std::vector<std::string> list_type(probes::Targets& targets, const std::string& name, const std::string& module);

}  // namespace spile::driver
