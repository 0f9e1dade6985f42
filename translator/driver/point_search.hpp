// -l and -L with a pattern that names no family, such as '*tcp_retrans*'.
#pragma once

#include <string>

#include "library/library.hpp"
#include "probes/targets.hpp"

namespace spile::driver {

/// Whether it is one word, perhaps with wildcards or a tracepoint's system.
bool lacks_family(const std::string& pattern);
/// A list of optional probe points: the word itself, and the functions, tracepoints and aliases that it fits. Empty if
/// the word is, or starts, the whole name of a probe point such as `begin`.
std::string points_to_search(const std::string& pattern, library::Library& library, probes::Targets& targets);

}  // namespace spile::driver
