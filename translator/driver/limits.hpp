// What -D means to the translator.
#pragma once

#include "driver/options.hpp"

namespace spile::driver {

/// Parses the value of one -D.
emit::Macro parse_macro(const std::string& text);
/// Sets the limits and switches that the macros name. Throws if a value does not suit.
void apply_macros(Options& options);
void warn_of_unused_macros(const Options& options, const ir::Program& program, Diagnostics& diagnostics);

}  // namespace spile::driver
