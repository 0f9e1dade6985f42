// Passes 1 to 4, from a script to its module, and the listings that need only the first two.
#pragma once

#include <functional>
#include <string>

#include "driver/console.hpp"
#include "library/library.hpp"
#include "probes/targets.hpp"

namespace spile::driver {

/// Thrown once the pass has reported why.
struct PassFailed {};

/// Is given the built script, whose file lasts until it returns an exit status.
using ScriptUser = std::function<int(const std::string& path, const target::KernelFiles& kernel)>;

/// Returns the exit status. Calls `use` unless the options stop before pass 5.
int run_passes(const Options& options, Console& console, Diagnostics& diagnostics, const ScriptUser& use);

/// Parses a script that will not be run, and shows `look` what it can name, whatever errors it has.
using Inspector = std::function<void(library::Library&, probes::Targets&)>;
void inspect_script(const Options& options, const std::string& name, std::string_view text, Diagnostics& diagnostics,
                    const Inspector& look);

/// The script named "-".
std::string read_standard_input();

}  // namespace spile::driver
