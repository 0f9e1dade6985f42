// --relay-stacks: a script's stacks as lines among its text, so that they reach 'staprun --convert' with all that a
// folded line leaves out. A line is a mark and then fields, each after a tab. A mark alone ends one CountedStack.
#pragma once

#include "staprun/output/sink.hpp"

namespace spile::staprun {

std::unique_ptr<Sink> open_stack_relay(const OutputPlan& plan);
/// Gives `sink` the text as it is, and those lines as stacks.
std::unique_ptr<Sink> with_relayed_stacks(std::unique_ptr<Sink> sink, bool has_host_numbers);

}  // namespace spile::staprun
