// Reduces a file's .eh_frame to rows that the kernel runtime can follow without interpreting DWARF.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "abi/image_tables.h"

namespace spile::staprun {

/// A row for the addresses from `start` up to `end`. Its place is not filled in.
struct UnwindRange {
  uint64_t start;
  uint64_t end;
  stp_unwind_row row;
};

/// `address` is the section's own. An entry that is damaged, or that no row can express, is left out or marked unknown.
std::vector<UnwindRange> reduce_call_frames(std::string_view section, uint64_t address);

}  // namespace spile::staprun
