// arm64's ABI, as Arm's AAPCS64, AADWARF64 and SYSVABI64 have it.
#include <array>

#include "arch/arm64/registers.h"
#include "elf/flat_table.hpp"
#include "target/abi.hpp"

namespace spile::target {
namespace {

constexpr auto general = std::to_array<int>({STP_DWARF_REGISTERS});
constexpr auto preserved = std::to_array<uint64_t>({19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29});
constexpr auto arguments = std::to_array<int>({STP_CALL_REGISTERS});
constexpr auto results = std::to_array<int>({STP_X0, STP_X1});
constexpr auto go =
    std::to_array<int>({STP_CALL_REGISTERS, STP_X8, STP_X9, STP_X10, STP_X11, STP_X12, STP_X13, STP_X14, STP_X15});
constexpr std::array unprobeable = {"entry", "noinstr", "kprobes", "irqentry", "idmap", "hyp", "hyp_idmap"};

/// A direct branch has a signed distance, in instructions, in some of its bits.
struct BranchForm {
  uint32_t mask, pattern;
  int first_bit, bits;
};

constexpr std::array<BranchForm, 4> branch_forms{{
    {0xfc000000, 0x14000000, 0, 26},  // b
    {0xff000000, 0x54000000, 5, 19},  // b.cond
    {0x7e000000, 0x34000000, 5, 19},  // cbz and cbnz
    {0x7e000000, 0x36000000, 5, 14},  // tbz and tbnz
}};

bool may_jump_to_start(std::string_view code) {
  constexpr int instruction_bits = 32;
  for (int64_t i = 0; const auto word = record_at<uint32_t>(code, i * sizeof(uint32_t)); i++) {
    for (const BranchForm& form : branch_forms) {
      const auto at_top = static_cast<int32_t>(*word << (instruction_bits - form.first_bit - form.bits));
      if ((*word & form.mask) == form.pattern && at_top >> (instruction_bits - form.bits) == -i) return true;
    }
  }
  return false;
}

}  // namespace

constexpr Abi arm64_abi{.word_bytes = sizeof(uint64_t),
                        .is_char_signed = false,
                        .general_registers = general,
                        .dwarf = {.stack_pointer = 31,
                                  .frame_pointer = 29,
                                  .program_counter = 32,
                                  .link_register = 30,
                                  .first_vector = 64,
                                  .vector_count = 32,
                                  .preserved = preserved},
                        .other_registers = "SVE",
                        .argument_registers = arguments,
                        .result_registers = results,
                        .go_registers = go,
                        .go_vector_count = 16,
                        .thread_header_bytes = 2 * sizeof(uint64_t),
                        .thread_table_offset = 0,
                        .plain_descriptor_code = 0xf9400400,  // ldr x0, [x0, #8]
                        .describes_thread_locals = false,
                        .most_undescribed_bytes = 64,
                        .unprobeable_texts = unprobeable,
                        .may_jump_to_start = may_jump_to_start};

}  // namespace spile::target
