// One stap command: builds its script, once or for each host's kernel, and runs it.
#pragma once

#include "driver/options.hpp"

namespace spile::driver {

/// Reports any failure, and returns the exit status.
int carry_out(const Options& options);

}  // namespace spile::driver
