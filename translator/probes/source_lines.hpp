// Chooses the kernel code whose source lines a script carries.
#pragma once

#include <string>
#include <vector>

#include "ir/line_table.hpp"
#include "ir/program.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

/// Empty unless the program asks for a line. Otherwise those of the kernel, of the modules that the script names, of
/// the modules among `files` (-d), and perhaps of those that are loaded here. Warns of any without DWARF.
std::vector<ir::LineTable> kernel_line_tables(const ir::Program& program, Targets& targets,
                                              const std::vector<std::string>& files, bool wants_loaded_modules);

}  // namespace spile::probes
