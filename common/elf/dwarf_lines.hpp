// The rows of a compilation unit's line program.
#pragma once

#include <elfutils/libdw.h>

#include <cstdint>
#include <functional>

namespace spile::target {

struct LineRow {
  uint64_t address = 0;
  int number = 0;
  const char* file = nullptr;  ///< Lasts as long as the DWARF is open.
  bool ends_sequence = false;  ///< Then `address` is just past the sequence's code.
};

/// Leaves out rows with no file, and visits nothing if the unit has no lines.
void for_each_line(Dwarf_Die* unit, const std::function<void(const LineRow&)>& visit);

}  // namespace spile::target
