// Follows a function's machine code to every instruction by which a call can leave it.
#pragma once

#include "abi/sites.h"
#include "target/code_map.hpp"

namespace spile::probes {

/// See struct stp_waypoint.
struct Waypoint {
  stp_waypoint_kind kind = STP_WAYPOINT_RETURN;
  uint64_t address = 0;
  bool is_in_callee = false;
  std::optional<target::JumpCondition> condition;
  target::JumpOperand operand;
};

/// The waypoint of a direct jump, which is taken to go to `target`.
Waypoint jump_waypoint(const target::CodeMap& map, stp_waypoint_kind kind, const target::Branch& jump, uint64_t target);

/// With those of the functions that it makes tail calls to, if they are few. Nothing if some exit may be missing.
std::optional<std::vector<Waypoint>> find_exits(target::CodeMap& map, uint64_t function);

}  // namespace spile::probes
