// The instructions of x86 programs, of 64 bits and of 32.
#include <Zydis/Zydis.h>

#include <array>

#include "arch/x86_64/registers.h"
#include "arch/x86_64/uprobe_hazards.h"
#include "target/arch/instruction_sets.hpp"

namespace spile::target {
namespace {

using Kind = Branch::Kind;

/// In Zydis's order, from ZYDIS_REGISTER_RAX.
constexpr std::array general_registers = {STP_RAX, STP_RCX, STP_RDX, STP_RBX, STP_RSP, STP_RBP, STP_RSI, STP_RDI,
                                          STP_R8,  STP_R9,  STP_R10, STP_R11, STP_R12, STP_R13, STP_R14, STP_R15};
constexpr uint8_t stack_pointer_code = 4;
constexpr uint8_t no_track_prefix = 0x3e;

class Instruction {
 public:
  Instruction(uint64_t address, bool is_64_bit) : address_(address), is_64_bit_(is_64_bit) {
    ZydisDecoderInit(&decoder_, is_64_bit ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
                     is_64_bit ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  }

  bool decode(std::string_view bytes) {
    return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder_, &context_, bytes.data(), bytes.size(), &decoded_));
  }

  uint64_t next() const { return address_ + decoded_.length; }
  bool is_nop() const { return decoded_.mnemonic == ZYDIS_MNEMONIC_NOP; }

  /// The fixed address, or table, that a memory operand names.
  std::optional<uint64_t> address_named() const {
    if ((decoded_.attributes & ZYDIS_ATTRIB_HAS_MODRM) == 0 || decoded_.raw.modrm.mod != 0 ||
        decoded_.raw.disp.size == 0 || (decoded_.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) != 0)
      return std::nullopt;
    return wrapped(((decoded_.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0 ? next() : 0) + decoded_.raw.disp.value);
  }

  std::optional<uint64_t> address_taken() const {
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_LEA) return address_named();
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_MOV && decoded_.raw.imm[0].size != 0) return decoded_.raw.imm[0].value.u;
    return std::nullopt;
  }

  bool is_call() const { return decoded_.mnemonic == ZYDIS_MNEMONIC_CALL; }

  /// 32-bit code learns its own address from a call, and then adds the distance to the global offset table.
  std::optional<uint64_t> own_address_plus_constant() const {
    if (decoded_.mnemonic != ZYDIS_MNEMONIC_ADD || decoded_.raw.imm[0].size == 0) return std::nullopt;
    return wrapped(address_ + decoded_.raw.imm[0].value.u);
  }

  std::optional<uint64_t> address_taken_from(uint64_t table) const {
    if (decoded_.mnemonic != ZYDIS_MNEMONIC_LEA || decoded_.raw.modrm.mod == 0) return address_taken();
    return wrapped(table + decoded_.raw.disp.value);
  }

  bool writes(stp_register wanted) const {
    const auto is_written = [&](const ZydisDecodedOperand& operand) {
      return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 &&
             register_of(ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value)) == wanted;
    };
    const auto [first, second] = operands();
    return is_written(first) || is_written(second);
  }

  std::optional<Branch> branch() const {
    const std::optional<Kind> found = kind();
    if (!found) return std::nullopt;
    Branch branch{.kind = *found, .address = address_, .next = next()};
    if (decoded_.raw.imm[0].is_relative) branch.target = next() + decoded_.raw.imm[0].value.s;
    branch.is_conditional = decoded_.meta.category == ZYDIS_CATEGORY_COND_BR;
    if (branch.is_conditional && tests_flags())
      branch.condition = {.code = static_cast<uint8_t>(decoded_.opcode & 0x0f)};
    if (branch.kind == Kind::return_) branch.popped_bytes = decoded_.raw.imm[0].value.u;
    if (branch.kind == Kind::indirect_jump) branch.operand = jump_operand();
    for (const uint8_t prefix : {0x26, 0x2e, 0x36, 0x3e, 0x66}) branch.refuses_probe |= has_prefix(prefix);
    return branch;
  }

 private:
  using Operands = std::array<ZydisDecodedOperand, 2>;

  uint64_t wrapped(uint64_t address) const { return is_64_bit_ ? address : static_cast<uint32_t>(address); }

  /// Nothing unless it is a whole general register, or rip.
  std::optional<int> register_of(ZydisRegister name) const {
    if (name == ZYDIS_REGISTER_RIP) return STP_RIP;
    const size_t number = name - (is_64_bit_ ? ZYDIS_REGISTER_RAX : ZYDIS_REGISTER_EAX);
    return number < general_registers.size() ? std::optional<int>(general_registers.at(number)) : std::nullopt;
  }

  Operands operands() const {
    Operands found{};
    ZydisDecoderDecodeOperands(&decoder_, &context_, &decoded_, found.data(), found.size());
    return found;
  }

  bool has_prefix(uint8_t wanted) const {
    for (size_t i = 0; i < decoded_.raw.prefix_count; i++) {
      if (decoded_.raw.prefixes[i].value == wanted) return true;
    }
    return false;
  }

  /// The other conditional jumps count in rcx, or start a transaction.
  bool tests_flags() const { return decoded_.opcode >> 4 == (decoded_.opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x8 : 0x7); }

  bool loads_stack_pointer() const {
    if (decoded_.raw.modrm.reg != stack_pointer_code && decoded_.raw.modrm.rm != stack_pointer_code) return false;
    const auto is = [&](const ZydisDecodedOperand& operand, stp_register name) {
      return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && register_of(operand.reg.value) == name;
    };
    const auto [to, from] = operands();
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_XCHG && is(from, STP_RSP)) return true;
    return is(to, STP_RSP) && !is(from, STP_RBP);
  }

  bool only_pushes_own_address() const {
    return !is_64_bit_ && decoded_.raw.imm[0].is_relative && decoded_.raw.imm[0].value.s == 0;
  }

  std::optional<Kind> kind() const {
    if (decoded_.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) return Kind::unusual;
    switch (decoded_.mnemonic) {
      case ZYDIS_MNEMONIC_CALL: return only_pushes_own_address() ? std::nullopt : std::optional(Kind::call);
      case ZYDIS_MNEMONIC_RET: return decoded_.raw.imm[0].size == 0 || !is_64_bit_ ? Kind::return_ : Kind::unusual;
      case ZYDIS_MNEMONIC_JMP:
        if (decoded_.raw.imm[0].is_relative) return Kind::jump;
        return has_prefix(no_track_prefix) ? Kind::table_jump : Kind::indirect_jump;
      case ZYDIS_MNEMONIC_HLT:
      case ZYDIS_MNEMONIC_UD1:
      case ZYDIS_MNEMONIC_UD2: return Kind::stop;
      case ZYDIS_MNEMONIC_IRETD:
      case ZYDIS_MNEMONIC_IRETQ: return Kind::unusual;
      case ZYDIS_MNEMONIC_MOV:
      case ZYDIS_MNEMONIC_XCHG: return loads_stack_pointer() ? std::optional(Kind::stack_load) : std::nullopt;
      default: return decoded_.raw.imm[0].is_relative ? std::optional(Kind::jump) : std::nullopt;
    }
  }

  /// That of a thread-local pointer is empty.
  JumpOperand jump_operand() const {
    const ZydisDecodedOperand operand = operands()[0];
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) return {.base = register_of(operand.reg.value)};
    if ((decoded_.attributes & ZYDIS_ATTRIB_HAS_SEGMENT) != 0) return {};
    const int64_t to_next = operand.mem.base == ZYDIS_REGISTER_RIP ? decoded_.length : 0;
    return {.base = register_of(operand.mem.base),
            .index = register_of(operand.mem.index),
            .scale = operand.mem.scale,
            .displacement = operand.mem.disp.value + to_next,
            .is_stored = true};
  }

  uint64_t address_;
  bool is_64_bit_;
  ZydisDecoder decoder_;
  ZydisDecoderContext context_;
  ZydisDecodedInstruction decoded_;
};

class X86Instructions : public InstructionSet {
 public:
  explicit X86Instructions(bool is_64_bit) : is_64_bit_(is_64_bit) {}

  int program_counter() const override { return STP_PC; }

  std::optional<MachineCode> decode_whole(std::string_view bytes, uint64_t address) const override {
    MachineCode code{.start = address, .end_of_work = address, .starts_instruction = std::vector<bool>(bytes.size())};
    for (uint64_t at = address; code.holds(at);) {
      Instruction instruction(at, is_64_bit_);
      if (!instruction.decode(bytes.substr(at - address))) return std::nullopt;
      const std::optional<uint64_t> named = instruction.address_named();
      if (named && *named != address && code.holds(*named)) return std::nullopt;
      if (const std::optional<Branch> branch = instruction.branch()) code.branches.push_back(*branch);
      const bool is_padding = instruction.is_nop() || bytes[at - address] == '\xcc';
      code.starts_instruction[at - address] = true;
      at = instruction.next();
      if (!is_padding) code.end_of_work = at;
    }
    return code;
  }

  std::vector<uint64_t> addresses_taken(std::string_view bytes, uint64_t address) const override {
    std::vector<uint64_t> taken;
    std::optional<uint64_t> table;
    bool follows_call = false;
    for (uint64_t at = address; at - address < bytes.size();) {
      Instruction instruction(at, is_64_bit_);
      if (!instruction.decode(bytes.substr(at - address))) break;
      if (const auto found = table ? instruction.address_taken_from(*table) : instruction.address_taken())
        taken.push_back(*found);
      if (follows_call && !table && !is_64_bit_) table = instruction.own_address_plus_constant();
      follows_call = instruction.is_call();
      at = instruction.next();
    }
    return taken;
  }

  bool starts_with_nop(std::string_view bytes) const override {
    Instruction instruction(0, is_64_bit_);
    return instruction.decode(bytes) && instruction.is_nop();
  }

  bool may_lose_goroutine(std::string_view bytes) const override {
    for (uint64_t at = 0; at < bytes.size();) {
      Instruction instruction(at, is_64_bit_);
      if (!is_64_bit_ || !instruction.decode(bytes.substr(at)) || instruction.writes(STP_R14)) return true;
      at = instruction.next();
    }
    return false;
  }

  std::optional<std::string_view> uprobe_hazard(const CodeReader& code, uint64_t address) const override {
    std::array<uint8_t, STP_HAZARD_BYTES> bytes{};
    code(address).copy(reinterpret_cast<char*>(bytes.data()), bytes.size());
    if (stp_uprobe_would_harm(bytes.data(), is_64_bit_ ? 1 : 0) == 0) return std::nullopt;
    return "has an instruction there that the kernel runs wrongly under a probe";
  }

  uint64_t idle_bytes(std::string_view /*bytes*/) const override { return 0; }
  std::optional<std::string_view> stepping_obstacle() const override { return std::nullopt; }

 private:
  bool is_64_bit_;
};

}  // namespace

const InstructionSet& x86_instructions(unsigned word_bytes) {
  static const X86Instructions wide(true);
  static const X86Instructions narrow(false);
  return word_bytes == sizeof(uint64_t) ? wide : narrow;
}

}  // namespace spile::target
