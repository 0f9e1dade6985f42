// The tapsets' reference and the list of example tools, both made from the comments in their source.
#pragma once

#include <string>
#include <vector>

#include "library/library.hpp"

namespace spile::driver {

/// --doc NAME: all that has that name, or else a line for each thing whose name or description fits it. Throws if there
/// is none.
std::string describe(library::Library& library, const std::string& name);
/// For an editor: the built-ins and the tapsets' entries of just that name. Empty if there is none.
std::string describe_exactly(library::Library& library, const std::string& name);
/// The whole reference, in Markdown.
std::string reference(library::Library& library);

struct Example {
  std::string name, path;
  std::vector<std::string> options;  ///< From its #! line.
};

/// Throws if there is no such tool.
Example find_example(const std::string& name);
/// A line for each tool: how to call it, and what it does.
std::vector<std::string> list_examples();

}  // namespace spile::driver
