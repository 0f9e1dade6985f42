#include "staprun/bpf/probes/pending_calls.hpp"

#include <algorithm>

#include "abi/bpf_calls.h"

namespace spile::staprun::bpf {
namespace {

/// For all the sites that state no limit.
constexpr uint64_t usual_bytes = 4 << 20;
constexpr uint64_t fewest_slots = 32, most_slots = 8192, longest_reach = 64;

bool is_function_return(const portable::Record& site) {
  return site.text("family") == "kprobe" && site.number("is_return") != 0;
}

uint64_t slot_bytes(const portable::Record& site) {
  constexpr uint64_t word = sizeof(uint64_t);
  return word + (site.number("entry_size") + word - 1) / word * word;
}

}  // namespace

PendingCalls::PendingCalls(const portable::Script& script)
    : script_limit_(script.symbol("stp_script.limits.active_returns")),
      site_count_(std::ranges::count_if(script.sites, is_function_return)) {}

uint64_t PendingCalls::stated_limit(const portable::Record& site) const {
  return site.number("max_active") != 0 ? site.number("max_active") : script_limit_;
}

bool PendingCalls::are_needed_by(const portable::Record& site) const {
  return site.number("entry_handler") != 0 || stated_limit(site) != 0;
}

uint64_t PendingCalls::slot_count(const portable::Record& site) const {
  const uint64_t limit = stated_limit(site);
  // A small table is searched whole, so its limit is exact. A larger one must not be crowded.
  if (limit != 0) return limit <= longest_reach ? limit : 2 * limit + longest_reach;
  return std::clamp(usual_bytes / site_count_ / slot_bytes(site), fewest_slots, most_slots);
}

uint64_t PendingCalls::bytes_for(const portable::Record& site) const {
  return sizeof(stp_pending_calls) + slot_count(site) * slot_bytes(site);
}

uint64_t PendingCalls::add_table(const Heap& heap, const portable::Record& site) const {
  const uint64_t table = heap.allocate(bytes_for(site));
  const uint64_t reach = std::min(slot_count(site), longest_reach);
  heap.at<stp_pending_calls>(table) = {.slots = table + sizeof(stp_pending_calls),
                                       .slot_count = slot_count(site) - reach + 1,
                                       .slot_bytes = slot_bytes(site),
                                       .reach = reach};
  return table;
}

uint64_t room_for_pending_calls(const portable::Script& script) {
  // A step at the entry and at the return, for each of the three hooks that may be tried.
  constexpr uint64_t bytes_of_steps = 6 * sizeof(stp_function_step);
  const PendingCalls calls(script);
  uint64_t bytes = 0;
  for (const portable::Record& site : script.sites) {
    if (site.text("family") == "kprobe") bytes += bytes_of_steps;
    if (is_function_return(site)) bytes += calls.bytes_for(site);
  }
  return bytes;
}

}  // namespace spile::staprun::bpf
