// Which of the options about where and how a script runs go together.
#pragma once

#include "driver/options.hpp"

namespace spile::driver {

/// Throws, naming both options and the reason, if two of them do not.
void check_placement(const Options& options);

}  // namespace spile::driver
