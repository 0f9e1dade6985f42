// What a detached script still holds when it is deleted.
#pragma once

#include "staprun/load/script.hpp"
#include "staprun/output/reporter.hpp"

namespace spile::staprun {

/// Ends the script, passes on its messages, and says how much else is lost with it.
void discard_unread_output(const Script& script, Reporter& reporter);

}  // namespace spile::staprun
