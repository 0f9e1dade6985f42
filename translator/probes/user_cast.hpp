// A @cast of an address that a program gave to the kernel.
#pragma once

#include "probes/targets.hpp"

namespace spile::probes {

/// As Targets::cast, but the object is in the current process's memory, wherever its type is found.
debuginfo::ObjectPtr cast_user_address(Targets& targets, ir::Node value, const std::string& type,
                                       const std::string& module, const DerivedProbe* probe);

}  // namespace spile::probes
