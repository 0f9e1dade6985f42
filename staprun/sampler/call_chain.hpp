// Unwinds an interrupted thread by the .eh_frame that its code has in memory. Safe in a signal handler.
#pragma once

#include <dlfcn.h>
#include <ucontext.h>

#include <cstdint>
#include <span>

namespace spile::sampler {

struct StackRange {
  bool holds(uint64_t address) const { return address >= low && address < high; }

  uint64_t low;
  uint64_t high;
};

/// Whether the C library can find code without taking a lock, as glibc can from 2.35 on.
bool can_walk_call_chains();

/// Returns how many addresses it wrote, which is at least one, and shows `note_code` the file of each. It makes no
/// system call if the thread was running on `stack`.
uint32_t walk_call_chain(const ucontext_t& context, StackRange stack, std::span<uint64_t> addresses,
                         void (*note_code)(const dl_find_object&));

}  // namespace spile::sampler
