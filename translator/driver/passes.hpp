#pragma once

#include "driver/options.hpp"

namespace spile::driver {

/// Does what the command line asks, and returns the exit status.
int run_passes(const Options& options);

}  // namespace spile::driver
