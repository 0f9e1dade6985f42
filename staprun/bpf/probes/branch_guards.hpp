// On arm64 the kernel simulates a probed branch, and leaves the note that a jump through a pointer has just been made.
// If the next instruction is in a page that checks the targets of such jumps (BTI), the program dies. A module clears
// the note, but BPF may change no register.
#pragma once

#include <cstdint>
#include <set>

namespace spile::staprun::bpf {

/// Whether, on this processor, a call of the instruction at `offset` could leave the file with that note still set.
bool could_trip_branch_guard(int file, uint64_t offset, const std::set<uint64_t>& probed_offsets);

}  // namespace spile::staprun::bpf
