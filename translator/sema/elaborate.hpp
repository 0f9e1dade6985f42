// Pass 2: from parsed scripts to a checked, typed IR program.
#pragma once

#include "ir/program.hpp"
#include "library/library.hpp"
#include "probes/pattern_tree.hpp"
#include "sema/options.hpp"

namespace spile::sema {

/// The program is of no use if the diagnostics have an error.
ir::Program elaborate(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                      const Options& options, Diagnostics& diagnostics);

/// -l and -L: a line for each site or alias that the scripts' probe points match, sorted.
std::vector<std::string> list_probes(library::Library& library, const probes::PatternTree& builtins,
                                     probes::Targets& targets, const Options& options, bool with_variables,
                                     Diagnostics& diagnostics);

}  // namespace spile::sema
