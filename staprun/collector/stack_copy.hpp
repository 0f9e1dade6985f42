// Unwinds the registers and the copy of a stack that a perf sample holds.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "abi/image_tables.h"
#include "staprun/collector/address_space.hpp"
#include "staprun/collector/perf_rings.hpp"

namespace spile::staprun {

using UnwindRows = std::vector<stp_unwind_row>;

/// Empty if the mapping has no file that can be read. For a large file this takes a while.
UnwindRows read_unwind_rows(pid_t process, const CodeMapping& mapping);

/// Innermost first, and at least one.
std::vector<uint64_t> unwind_stack_copy(const PerfSample& sample, std::string_view stack, AddressSpace& space,
                                        const std::function<const UnwindRows&(const CodeMapping&)>& rows_of);

}  // namespace spile::staprun
