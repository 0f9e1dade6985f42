// Where control can go from the instructions of a stretch of x86-64 code.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "arch/x86_64/registers.h"

namespace spile::target {

/// An indirect jump goes to base + index * scale + displacement, or to the address stored there.
struct JumpOperand {
  /// STP_RIP stands for the jump's own address.
  std::optional<stp_register> base, index;
  uint8_t scale = 0;
  int64_t displacement = 0;
  bool is_stored = false;
};

/// An instruction that does more than lead to the next.
struct Branch {
  enum class Kind {
    call,
    jump,
    indirect_jump,
    table_jump,  ///< An indirect jump that is marked as staying in its function.
    return_,
    stack_load,  ///< Gives the stack pointer a value that need not come from this frame.
    stop,
    unusual,
  };

  Kind kind = Kind::unusual;
  uint64_t address = 0;
  uint64_t next = 0;
  /// Of a jump or a direct call.
  std::optional<uint64_t> target;
  bool is_conditional = false;
  /// The code of a condition on the flags.
  std::optional<uint8_t> condition;
  JumpOperand operand;
  /// It has a prefix on which the kernel will put no uprobe.
  bool has_refused_prefix = false;
};

struct MachineCode {
  bool holds(uint64_t address) const { return address - start < starts_instruction.size(); }

  uint64_t start = 0;
  /// Only padding follows this.
  uint64_t end_of_work = 0;
  /// One for each byte.
  std::vector<bool> starts_instruction;
  /// In order of address.
  std::vector<Branch> branches;
};

/// Nothing unless all of it is instructions, none of which takes the address of a part of it, as one would of data.
std::optional<MachineCode> decode_whole(std::string_view bytes, uint64_t address);

/// The fixed addresses that the code puts in registers, and the constants that might be such.
std::vector<uint64_t> addresses_taken(std::string_view bytes, uint64_t address);

bool starts_with_nop(std::string_view bytes);

/// Whether an instruction of the code has the register, or a part of it, as its destination.
bool writes_register(std::string_view bytes, stp_register wanted);

}  // namespace spile::target
