// Options that come from elsewhere than the command line: the rc file and a script's #! line.
#pragma once

#include <string>
#include <vector>

namespace spile::driver {

/// $SYSTEMTAP_DIR, or ~/.systemtap: it holds the cache and the rc file.
std::string settings_directory();
std::string cache_directory();
/// The words of the rc file and then the command line, with the options of a #! line split apart.
std::vector<std::string> gather_words(std::vector<std::string> command_line);

}  // namespace spile::driver
