// The descriptions of what is part of the translator, and so has no comment in a tapset.
#pragma once

#include <string>
#include <vector>

namespace spile::driver {

/// One thing that --doc can show.
struct Topic {
  std::string name;
  std::string heading;  ///< May be several lines.
  std::string text;
  std::string origin;
};

/// The functions, the operators, and the probe points by their names without arguments, such as "timer.ms".
const std::vector<Topic>& builtin_topics();
/// `kernel.function("f").return` gives `kernel.function.return`.
std::string without_arguments(const std::string& point);

}  // namespace spile::driver
