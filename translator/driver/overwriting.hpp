// Keeps the files that stap writes off those that it reads, and off others' files.
#pragma once

#include <string>

#include "driver/options.hpp"
#include "ir/program.hpp"

namespace spile::driver {

/// Throws if -o, --flamegraph, --pprof or -m names an input, or if -m names a file that is not a built script.
void check_outputs(const Options& options, const Sources& sources, const ir::Program& program);

}  // namespace spile::driver
