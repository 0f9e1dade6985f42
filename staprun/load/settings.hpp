// NAME=VALUE settings of a script's globals.
#pragma once

#include <string>
#include <vector>

#include "staprun/options.hpp"
#include "staprun/output/reporter.hpp"

namespace spile::staprun {

/// `declared` holds the module's "NAME:long" and "NAME:string" entries. Warns of a name that is not among them and
/// leaves it out. Throws if a value does not suit its global.
std::vector<Setting> checked_settings(const std::vector<Setting>& settings, const std::vector<std::string>& declared,
                                      Reporter& reporter);
/// The same, as the kernel's module loader wants them.
std::string module_parameters(const std::vector<Setting>& settings, const std::vector<std::string>& declared,
                              Reporter& reporter);

}  // namespace spile::staprun
