// The part of the command line that belongs to a script with @option or @argument.
#pragma once

#include "driver/options.hpp"
#include "library/library.hpp"

namespace spile::driver {

/// Throws if the arguments do not suit the script.
library::Binding bind_options(const Options& options, const library::Interface& script, Diagnostics& diagnostics);

/// How to call the script, the comment at its top, and its options.
std::string script_usage(const Options& options, const library::Interface& script);

}  // namespace spile::driver
