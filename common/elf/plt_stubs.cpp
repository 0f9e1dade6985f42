#include "elf/plt_stubs.hpp"

#include <array>

#include "elf/flat_table.hpp"

namespace spile::target {
namespace {

/// [endbr64] [bnd] jmp *slot(%rip)
std::optional<uint64_t> slot_on_x86_64(std::string_view code, uint64_t address) {
  size_t at = code.starts_with("\xf3\x0f\x1e\xfa") ? 4 : 0;
  if (code.substr(at).starts_with('\xf2')) at++;
  const std::optional<int32_t> distance = record_at<int32_t>(code, at + 2);
  if (!distance || !code.substr(at).starts_with("\xff\x25")) return std::nullopt;
  return address + at + 2 + sizeof(int32_t) + *distance;
}

/// [endbr32] jmp *slot, or in position-independent code jmp *offset(%ebx), where %ebx points at the slots.
std::optional<uint64_t> slot_on_i386(std::string_view code, uint64_t slots) {
  if (code.starts_with("\xf3\x0f\x1e\xfb")) code.remove_prefix(4);
  const std::optional<uint32_t> operand = record_at<uint32_t>(code, 2);
  if (operand && code.starts_with("\xff\x25")) return operand;
  if (operand && code.starts_with("\xff\xa3")) return static_cast<uint32_t>(slots + *operand);
  return std::nullopt;
}

/// [bti c] adrp x16, page; ldr x17, [x16, offset]
std::optional<uint64_t> slot_on_arm64(std::string_view code, uint64_t address) {
  constexpr uint32_t bti_c = 0xd503245f;
  constexpr uint32_t adrp_x16 = 0x90000010;
  constexpr uint32_t adrp_mask = 0x9f00001f;
  constexpr uint32_t ldr_x17_from_x16 = 0xf9400211;
  constexpr uint32_t ldr_mask = 0xffc003ff;
  constexpr int page_shift = 12;
  const size_t at = record_at<uint32_t>(code, 0) == bti_c ? sizeof(uint32_t) : 0;
  const auto [page, load] = record_at<std::array<uint32_t, 2>>(code, at).value_or(std::array<uint32_t, 2>());
  if ((page & adrp_mask) != adrp_x16 || (load & ldr_mask) != ldr_x17_from_x16) return std::nullopt;
  // The signed number of pages has its two lowest bits in bits 29 and 30, and the rest in bits 5 to 23.
  const int64_t pages = int64_t{static_cast<int32_t>(page << 8) >> 13} * 4 + (page >> 29 & 3);
  return ((((address + at) >> page_shift) + pages) << page_shift) + (load >> 10 & 0xfff) * sizeof(uint64_t);
}

}  // namespace

std::optional<uint64_t> slot_of_stub(const Architecture& architecture, std::string_view code, uint64_t address,
                                     uint64_t slots) {
  switch (architecture.elf_machine) {
    case EM_X86_64: return slot_on_x86_64(code, address);
    case EM_386: return slot_on_i386(code, slots);
    case EM_AARCH64: return slot_on_arm64(code, address);
    default: return std::nullopt;
  }
}

}  // namespace spile::target
