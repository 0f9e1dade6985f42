// The System V ABIs of the programs that an x86-64 kernel runs.
#include <array>

#include "arch/x86_64/registers.h"
#include "elf/flat_table.hpp"
#include "target/abi.hpp"

namespace spile::target {
namespace {

constexpr auto general = std::to_array<int>({STP_DWARF_REGISTERS});
constexpr auto preserved = std::to_array<uint64_t>({3, 6, 12, 13, 14, 15});
constexpr auto arguments = std::to_array<int>({STP_CALL_REGISTERS});
constexpr auto results = std::to_array<int>({STP_RAX, STP_RDX});
constexpr auto go = std::to_array<int>({STP_RAX, STP_RBX, STP_RCX, STP_RDI, STP_RSI, STP_R8, STP_R9, STP_R10, STP_R11});
constexpr std::array unprobeable = {"entry", "noinstr", "kprobes"};

constexpr auto general_32 =
    std::to_array<int>({STP_RAX, STP_RCX, STP_RDX, STP_RBX, STP_RSP, STP_RBP, STP_RSI, STP_RDI});
constexpr auto preserved_32 = std::to_array<uint64_t>({3, 5, 6, 7});

/// Does not decode instructions, so it may see a jump in other bytes.
bool may_jump_to_start(std::string_view code) {
  for (size_t at = 0; at < code.size(); at++) {
    const auto opcode = static_cast<uint8_t>(code[at]);
    const bool is_short = opcode == 0xeb || (opcode & 0xf0) == 0x70;
    const bool is_long = opcode == 0xe9 || ((opcode & 0xf0) == 0x80 && at > 0 && code[at - 1] == 0x0f);
    const auto next = static_cast<int64_t>(at) + 1;
    if (is_short && record_at<int8_t>(code, next) == -(next + 1)) return true;
    if (is_long && record_at<int32_t>(code, next) == -(next + 4)) return true;
  }
  return false;
}

}  // namespace

constexpr Abi x86_64_abi{.word_bytes = sizeof(uint64_t),
                         .is_char_signed = true,
                         .general_registers = general,
                         .dwarf = {.stack_pointer = 7,
                                   .frame_pointer = 6,
                                   .program_counter = 16,
                                   .first_vector = 17,
                                   .vector_count = 16,
                                   .preserved = preserved},
                         .other_registers = "x87 or AVX-512",
                         .argument_registers = arguments,
                         .result_registers = results,
                         .go_registers = go,
                         .go_vector_count = 15,
                         .thread_table_offset = sizeof(uint64_t),
                         .describes_thread_locals = true,
                         .unprobeable_texts = unprobeable,
                         .may_jump_to_start = may_jump_to_start};

constexpr Abi i386_abi{.word_bytes = sizeof(uint32_t),
                       .is_char_signed = true,
                       .general_registers = general_32,
                       .dwarf = {.stack_pointer = 4,
                                 .frame_pointer = 5,
                                 .program_counter = 8,
                                 .first_vector = 21,
                                 .vector_count = 8,
                                 .preserved = preserved_32},
                       .other_registers = "x87 or MMX",
                       .result_registers = results,
                       .thread_table_offset = sizeof(uint32_t),
                       .describes_thread_locals = true,
                       .may_jump_to_start = may_jump_to_start};

}  // namespace spile::target
