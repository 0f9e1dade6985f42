// What the --dump options print.
#pragma once

#include <string>
#include <vector>

#include "library/library.hpp"
#include "target/kernel_files.hpp"

namespace spile::driver {

/// Names that start with an underscore are the tapsets' own, and are left out unless `with_internal`.
std::vector<std::string> list_functions(library::Library& library, bool with_internal);
std::vector<std::string> list_aliases(library::Library& library, bool with_internal);
/// Each prototype is followed by a comment that says whether it fails, and whether it needs a kernel.
std::vector<std::string> list_natives(library::Library& library);

std::vector<std::string> list_releases(const std::string& sysroot);
/// A name, a tab and a value on each line. A file or program that is missing has no line.
std::vector<std::string> describe_kernel(const target::KernelFiles& kernel);

}  // namespace spile::driver
