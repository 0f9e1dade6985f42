#include "staprun/images/unwind_table.hpp"

#include <map>

namespace spile::staprun {
namespace {

bool append_range(const UnwindRange& range, void* ranges) {
  static_cast<std::vector<UnwindRange>*>(ranges)->push_back(range);
  return true;
}

/// `visit` gets each function's entry from just after its ID, and the flag that reading it sets on damage.
template <typename Visitor>
void for_each_function(std::string_view section, uint64_t address, const stp_frame_dialect& dialect,
                       const Visitor& visit) {
  std::map<uint64_t, call_frames::Common> commons;
  bool is_damaged = false;
  call_frames::Reader rest(section, address, is_damaged);
  while (!rest.at_end()) {
    const uint64_t entry_address = rest.address();
    call_frames::Reader entry = rest.entry();
    // With its length gone, nothing after an entry can be found.
    if (entry.at_end()) break;
    const uint64_t link_address = entry.address();
    // .debug_frame counts from its start, and .eh_frame back from the link.
    const auto link = entry.fixed<uint32_t>();
    if (link == (address == 0 ? UINT32_MAX : 0)) {
      const call_frames::Common common = read_common(entry, dialect);
      if (!is_damaged) commons[entry_address] = common;
    } else if (const auto common = commons.find(address == 0 ? link : link_address - link); common != commons.end()) {
      visit(entry, common->second, is_damaged);
    }
    is_damaged = false;
  }
}

}  // namespace

std::vector<UnwindRange> reduce_call_frames(std::string_view section, uint64_t address,
                                            const stp_frame_dialect& dialect) {
  std::vector<UnwindRange> ranges;
  const auto add = [&](call_frames::Reader entry, const call_frames::Common& common, const bool& is_damaged) {
    const size_t sound_ranges = ranges.size();
    read_function(entry, common, 0, append_range, &ranges);
    const bool is_of_dropped_code = ranges.size() > sound_ranges && ranges[sound_ranges].start == 0;
    if (is_damaged || is_of_dropped_code) ranges.resize(sound_ranges);
  };
  for_each_function(section, address, dialect, add);
  return ranges;
}

std::vector<std::pair<uint64_t, uint64_t>> function_extents(std::string_view section, uint64_t address,
                                                            const stp_frame_dialect& dialect) {
  std::vector<std::pair<uint64_t, uint64_t>> extents;
  const auto add = [&](call_frames::Reader entry, const call_frames::Common& common, const bool& is_damaged) {
    const uint64_t start = entry.pointer(common.pointer_encoding);
    const uint64_t end = start + entry.pointer(common.pointer_encoding & 0x0f);
    // The entry for a signal's return starts a byte early, for unwinders that take it for a call's.
    if (!is_damaged && start != 0) extents.emplace_back(start + (common.is_signal_frame ? 1 : 0), end);
  };
  for_each_function(section, address, dialect, add);
  return extents;
}

}  // namespace spile::staprun
