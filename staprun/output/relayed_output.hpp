// --convert: the output of a script that runs in a guest or on other hosts, which stap relays to this machine's files.
#pragma once

#include "staprun/output/reporter.hpp"
#include "staprun/output/sink.hpp"

namespace spile::staprun {

/// Standard input is a socket, and gets a byte once the plan's files are known to be fit. No signal stops this, only
/// the end of the input. So however stap ends, all that it relayed is written.
void convert_relayed_output(const OutputPlan& plan, Reporter& reporter);

}  // namespace spile::staprun
