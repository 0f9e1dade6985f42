#include "target/frame_table.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

/// The only one that toolchains use for code, short of the large code model.
constexpr uint8_t usual_encoding = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

/// The encoding comes last in the data, as 'R' is the last letter that has any.
bool has_usual_encoding(const Dwarf_CIE& common) {
  std::string_view letters = common.augmentation;
  letters = letters.substr(0, letters.find_last_not_of("SBG") + 1);
  return letters.ends_with('R') && common.augmentation_data_size > 0 &&
         common.augmentation_data[common.augmentation_data_size - 1] == usual_encoding;
}

/// libdw finds the entries, but does not tell their addresses.
std::vector<FrameTable::Range> read_ranges(const ElfFile& file) {
  const Section* section = file.section(".eh_frame");
  const std::string_view bytes = file.contents(".eh_frame");
  Elf_Data data{.d_buf = const_cast<char*>(bytes.data()), .d_size = bytes.size()};
  const auto* identity = reinterpret_cast<const unsigned char*>(file.image().data());
  std::map<Dwarf_Off, bool> has_handlers;
  std::vector<FrameTable::Range> ranges;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off at = 0, next = 0; section && dwarf_next_cfi(identity, &data, true, at, &next, &entry) == 0;
       at = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      if (has_usual_encoding(entry.cie)) has_handlers[at] = std::strchr(entry.cie.augmentation, 'L') != nullptr;
      continue;
    }
    const auto common = has_handlers.find(entry.fde.CIE_pointer);
    const uint64_t offset = reinterpret_cast<const char*>(entry.fde.start) - bytes.data();
    const auto extent = record_at<std::array<int32_t, 2>>(bytes, offset);
    if (common == has_handlers.end() || !extent || (*extent)[1] <= 0) continue;
    const uint64_t start = section->address + offset + (*extent)[0];
    if (!ranges.empty()) ranges.back().next_described = start;
    ranges.push_back({start, static_cast<uint64_t>((*extent)[1]), common->second});
  }
  std::sort(ranges.begin(), ranges.end(), [](const auto& a, const auto& b) { return a.start < b.start; });
  return ranges;
}

}  // namespace

FrameTable::FrameTable(const ElfFile& file)
    : abi_(abi_of(file.architecture())),
      ranges_(read_ranges(file)),
      rules_(dwarf_getcfi_elf(file.handle()), dwarf_cfi_end) {}

const FrameTable::Range* FrameTable::range_at(uint64_t address) const {
  const auto after =
      std::partition_point(ranges_.begin(), ranges_.end(), [&](const Range& range) { return range.start <= address; });
  if (after == ranges_.begin()) return nullptr;
  const Range& range = *std::prev(after);
  return address - range.start < range.size ? &range : nullptr;
}

FrameState FrameTable::state_at(uint64_t address) const {
  Dwarf_Frame* found = nullptr;
  if (!range_at(address) || dwarf_cfi_addrframe(rules_.get(), address, &found) != 0) return FrameState::unknown;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
  std::array<Dwarf_Op, 3> room{};
  Dwarf_Op* ops = nullptr;
  size_t count = 0;
  const int return_address = dwarf_frame_info(found, nullptr, nullptr, nullptr);
  const bool has_rule = dwarf_frame_register(found, return_address, room.data(), &ops, &count) == 0;
  if (has_rule && count == 0 && ops != nullptr) return FrameState::outermost;
  const bool has_left_register = abi_.dwarf.link_register && has_rule && count > 0;
  if (dwarf_frame_cfa(found, &ops, &count) != 0 || count == 0) return FrameState::unknown;
  if (count != 1 || ops[0].atom != DW_OP_bregx || ops[0].number != abi_.dwarf.stack_pointer)
    return FrameState::elsewhere;
  const bool is_empty = ops[0].number2 == abi_.bytes_pushed_by_call() && !has_left_register;
  return is_empty ? FrameState::empty : FrameState::above_stack_pointer;
}

}  // namespace spile::target
