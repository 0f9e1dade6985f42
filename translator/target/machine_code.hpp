// Where control can go from the instructions of a stretch of code.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "elf/architecture.hpp"

namespace spile::target {

/// An indirect jump goes to base + index * scale + displacement, or to the address stored there.
struct JumpOperand {
  /// Each is an enum stp_register. The program counter stands for the jump's own address.
  std::optional<int> base, index;
  uint8_t scale = 0;
  int64_t displacement = 0;
  bool is_stored = false;
};

/// A jump may depend on the flags, or on whether some bits of a register are all clear.
struct JumpCondition {
  /// The processor's own code, for the flags. For a register, 0 if it jumps when the bits are clear, or else 1.
  uint8_t code = 0;
  std::optional<int> tested;
  uint8_t first_bit = 0, last_bit = 0;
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
  /// Nothing if a probe cannot tell whether it holds.
  std::optional<JumpCondition> condition;
  JumpOperand operand;
  /// Of the arguments that a return takes off the stack.
  uint16_t popped_bytes = 0;
  bool refuses_probe = false;
  /// The frame seems to be gone here. Set only for processors whose compilers may not say so in .eh_frame.
  bool follows_epilogue = false;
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

/// The bytes from an address to the end of its segment.
using CodeReader = std::function<std::string_view(uint64_t)>;

class InstructionSet {
 public:
  virtual ~InstructionSet() = default;

  /// An enum stp_register.
  virtual int program_counter() const = 0;

  /// Nothing unless all of it is instructions, none of which takes the address of a part of it, as one would of data.
  /// Constants of a known extent may lie between them.
  virtual std::optional<MachineCode> decode_whole(std::string_view bytes, uint64_t address) const = 0;
  /// The fixed addresses that the code puts in registers, and the constants that might be such.
  virtual std::vector<uint64_t> addresses_taken(std::string_view bytes, uint64_t address) const = 0;
  virtual bool starts_with_nop(std::string_view bytes) const = 0;
  /// Whether Go's assembly may put something else in the register that holds the goroutine.
  virtual bool may_lose_goroutine(std::string_view bytes) const = 0;

  /// Why there must be no uprobe at the address. It continues a sentence about the function.
  virtual std::optional<std::string_view> uprobe_hazard(const CodeReader& code, uint64_t address) const = 0;
  /// The length of the first instruction, if it can take no uprobe and changes no variable. Otherwise 0.
  virtual uint64_t idle_bytes(std::string_view bytes) const = 0;
  /// Why a module cannot take a program through its instructions one by one.
  virtual std::optional<std::string_view> stepping_obstacle() const = 0;
};

const InstructionSet& instruction_set_of(const Architecture& architecture);

}  // namespace spile::target
