// What people who know C, awk, DTrace or bpftrace write, and what a script says in its place.
#pragma once

#include <vector>

#include "syntax/rewriter.hpp"

namespace spile::syntax {

/// The first that fits is the one to use. They only explain a message, so they never change what a script means.
const std::vector<Habit>& known_habits();

/// For a name that nothing assigns, and whose every use should be `meant`.
Habit misnamed(const std::string& names, const std::string& meant, const std::string& hint);

}  // namespace spile::syntax
