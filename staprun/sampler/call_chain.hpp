// Unwinds an interrupted thread by the .eh_frame that its code has in memory. Safe in a signal handler.
#pragma once

#include <ucontext.h>

#include <cstdint>
#include <span>

namespace spile::sampler {

/// Returns how many addresses it wrote, which is at least one.
uint32_t walk_call_chain(const ucontext_t& context, std::span<uint64_t> addresses);

}  // namespace spile::sampler
