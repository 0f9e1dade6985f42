// Reduces a file's .eh_frame or .debug_frame to rows that the kernel runtime can follow without interpreting DWARF.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "staprun/images/call_frames.hpp"

namespace spile::staprun {

/// `address` is the section's own: 0 for .debug_frame, which is not loaded. An entry that is damaged, or that no row
/// can express, is left out or marked unknown.
std::vector<UnwindRange> reduce_call_frames(std::string_view section, uint64_t address,
                                            const stp_frame_dialect& dialect);

/// The start and end of each function that the section describes, in its order.
std::vector<std::pair<uint64_t, uint64_t>> function_extents(std::string_view section, uint64_t address,
                                                            const stp_frame_dialect& dialect);

}  // namespace spile::staprun
