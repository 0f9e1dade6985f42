// --format=json and --format=ctf.
#pragma once

#include <string>
#include <vector>

#include "driver/options.hpp"
#include "driver/run.hpp"

namespace spile::driver {

/// As run_module, with the script's records turned into the format as they come. `warnings` are the translator's.
int run_with_format(RunRequest request, Format format, const std::vector<std::string>& warnings);

}  // namespace spile::driver
