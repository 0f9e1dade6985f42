#include "staprun/images/unwind_table.hpp"

#include <map>

namespace spile::staprun {
namespace {

bool append_range(const UnwindRange& range, void* ranges) {
  static_cast<std::vector<UnwindRange>*>(ranges)->push_back(range);
  return true;
}

}  // namespace

std::vector<UnwindRange> reduce_call_frames(std::string_view section, uint64_t address) {
  std::vector<UnwindRange> ranges;
  std::map<uint64_t, call_frames::Common> commons;
  bool is_damaged = false;
  call_frames::Reader rest(section, address, is_damaged);
  while (!rest.at_end()) {
    const uint64_t entry_address = rest.address();
    call_frames::Reader entry = rest.entry();
    // With its length gone, nothing after an entry can be found.
    if (entry.at_end()) break;
    const size_t sound_ranges = ranges.size();
    const uint64_t link_address = entry.address();
    // .debug_frame counts from its start, and .eh_frame back from the link.
    const auto link = entry.fixed<uint32_t>();
    if (link == (address == 0 ? UINT32_MAX : 0)) {
      const call_frames::Common common = read_common(entry);
      if (!is_damaged) commons[entry_address] = common;
    } else if (const auto common = commons.find(address == 0 ? link : link_address - link); common != commons.end()) {
      read_function(entry, common->second, 0, append_range, &ranges);
    }
    const bool is_of_dropped_code = ranges.size() > sound_ranges && ranges[sound_ranges].start == 0;
    if (is_damaged || is_of_dropped_code) ranges.resize(sound_ranges);
    is_damaged = false;
  }
  return ranges;
}

}  // namespace spile::staprun
