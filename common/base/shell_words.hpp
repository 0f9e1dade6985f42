// Splits text into words as a shell would, without running one.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace spile {

/// With quotes, a comment, ~, variables and wildcards. Nothing if the line has operators or runs a command.
std::optional<std::vector<std::string>> expand_words(const std::string& line);
/// The words of a command line that needs no shell: one that `sh -c` would only split, expand and execute.
std::optional<std::vector<std::string>> split_command(const std::string& line);

}  // namespace spile
