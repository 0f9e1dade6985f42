// --flamegraph
#pragma once

#include <string>

#include "driver/run.hpp"

namespace spile::driver {

/// As run_module, and then draws the folded stacks among the script's output in `svg_path`. The rest of the output
/// is printed once the script ends; with -o, the file has all of it.
int run_to_flame_graph(RunRequest request, const std::string& svg_path, const std::string& title);

}  // namespace spile::driver
