// staprun makes every format. For a script in a guest or on other hosts, a staprun on this machine does.
#pragma once

#include "driver/run.hpp"

namespace spile::driver {

/// These add to staprun's command line.
void add_format_options(const RunRequest& request, std::vector<std::string>& words);
void add_file_options(const std::string& file, const Rotation& rotation, std::vector<std::string>& words);
std::string records_of_warnings(const std::vector<std::string>& warnings);

/// Calls `run` with a request whose output leads to 'staprun --convert'. Returns the exit status for stap.
int run_with_converter(RunRequest request, const std::function<int(const RunRequest&)>& run);

}  // namespace spile::driver
