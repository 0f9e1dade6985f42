#include "staprun/bpf/probes/branch_guards.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <vector>

#include "elf/architecture.hpp"

namespace spile::staprun::bpf {
namespace {

constexpr uint64_t has_bti = 1 << 17;
constexpr uint64_t word_bytes = sizeof(uint32_t);

struct Form {
  uint32_t mask, bits;
  bool goes_on = true;
  /// The field that has its target, in words.
  int first_bit = 0, width = 0;

  bool fits(uint32_t word) const { return (word & mask) == bits; }
  uint64_t distance(uint32_t word) const {
    constexpr int all = 32;
    return (static_cast<int32_t>(word << (all - first_bit - width)) >> (all - width)) * int64_t{word_bytes};
  }
};

constexpr Form through_register{0xfe000000, 0xd6000000};  // br, blr, ret
constexpr Form direct_jump{0x7c000000, 0x14000000, false, 0, 26};
constexpr Form no_operation{0xffffffff, 0xd503201f};
constexpr Form padding{0xffff0000, 0};
constexpr Form trap{0xffe0001f, 0xd4200000};
constexpr std::array simulated{
    direct_jump,
    no_operation,
    Form{0x7e000000, 0x34000000, true, 5, 19},  // cbz, cbnz
    Form{0x7e000000, 0x36000000, true, 5, 14},  // tbz, tbnz
    Form{0xff000010, 0x54000000, true, 5, 19},  // b.cond
    Form{0x1f000000, 0x10000000},               // adr, adrp
};

uint32_t word_at(int file, uint64_t offset) {
  uint32_t word = 0;
  return pread(file, &word, sizeof word, static_cast<off_t>(offset)) == sizeof word ? word : 0;
}

/// No function starts where the instruction before leads on to it.
bool may_start_function(int file, uint64_t offset) {
  const uint32_t before = word_at(file, offset - word_bytes);
  return through_register.fits(before) || direct_jump.fits(before) || no_operation.fits(before) ||
         padding.fits(before) || trap.fits(before);
}

}  // namespace

bool could_trip_branch_guard(int file, uint64_t offset, const std::set<uint64_t>& probed_offsets) {
  if (target::own_architecture().elf_machine != EM_AARCH64 || (getauxval(AT_HWCAP2) & has_bti) == 0 ||
      !may_start_function(file, offset))
    return false;
  // Any instruction that the processor runs itself clears the note.
  std::set<uint64_t> seen;
  for (std::vector pending{offset}; !pending.empty();) {
    const uint64_t place = pending.back();
    pending.pop_back();
    if (!probed_offsets.contains(place) || !seen.insert(place).second) continue;
    const uint32_t word = word_at(file, place);
    if (through_register.fits(word)) return true;
    for (const Form& form : simulated) {
      if (form.fits(word) && form.goes_on) pending.push_back(place + word_bytes);
      if (form.fits(word) && form.width != 0) pending.push_back(place + form.distance(word));
    }
  }
  return false;
}

}  // namespace spile::staprun::bpf
