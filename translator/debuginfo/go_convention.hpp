// Where Go puts a function's arguments and results.
#pragma once

#include <vector>

#include "debuginfo/place.hpp"
#include "debuginfo/type.hpp"
#include "target/abi.hpp"

namespace spile::debuginfo {

struct GoPlaces {
  /// At the function's first instruction.
  std::vector<Place> parameters;
  /// Just after it has returned.
  std::vector<Place> results;
  /// The room that the caller sets aside for them all.
  uint64_t argument_bytes = 0;
};

/// `uses_registers` is false for the older convention, which has everything on the stack.
GoPlaces go_places(const target::Abi& abi, const std::vector<TypePtr>& parameters, const std::vector<TypePtr>& results,
                   bool uses_registers);

}  // namespace spile::debuginfo
