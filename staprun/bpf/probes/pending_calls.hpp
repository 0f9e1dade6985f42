// The tables in which return probes of the kernel's functions keep their calls. runtime/bpf/pending_calls.h uses them.
#pragma once

#include "staprun/bpf/heap.hpp"

namespace spile::staprun::bpf {

class PendingCalls {
 public:
  explicit PendingCalls(const portable::Script& script);

  /// Whether the site has @entry values, or a limit of its own.
  bool are_needed_by(const portable::Record& site) const;
  uint64_t bytes_for(const portable::Record& site) const;
  /// Gives the address of a new stp_pending_calls.
  uint64_t add_table(const Heap& heap, const portable::Record& site) const;

 private:
  uint64_t stated_limit(const portable::Record& site) const;
  uint64_t slot_count(const portable::Record& site) const;

  uint64_t script_limit_, site_count_;
};

/// What the sites in the kernel's functions will take from the heap.
uint64_t room_for_pending_calls(const portable::Script& script);

}  // namespace spile::staprun::bpf
