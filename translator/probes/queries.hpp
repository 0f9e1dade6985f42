// Questions about the targets whose answers are not objects of a script. `module` is a list as @cast takes.
#pragma once

#include <string>
#include <vector>

#include "debuginfo/type.hpp"

namespace spile::probes {

class Targets;

/// The type that @cast would find by this name. Throws if there is none.
debuginfo::TypePtr type_named(Targets& targets, const std::string& type, const std::string& module);
/// @const(name, headers). With no headers, it is sought in those that embedded C starts with, for a kernel or else for
/// a process. Throws unless `name` is an identifier that stands for an integer constant.
int64_t header_constant(Targets& targets, const std::string& name, const std::string& headers, bool has_kernel);
/// The installed modules with a function that fits a wildcard. None if the kernel cannot be read.
std::vector<std::string> modules_with_function(Targets& targets, const std::string& pattern);

}  // namespace spile::probes
