// A marker's operands in the syntax of x86 assemblers, as "-4@-20(%rbp)".
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "arch/x86_64/registers.h"
#include "base/text.hpp"
#include "target/arch/instruction_sets.hpp"
#include "target/arch/x86_64_intel_operands.hpp"

namespace spile::target {
namespace {

constexpr int64_t vector_register_count = 16;

struct RegisterNames {
  int index;
  std::array<std::string_view, 5> names;  ///< Of 64, 32, 16 and 8 bits, then of the second byte.
};

constexpr std::array<RegisterNames, 17> registers = {{
    {STP_RAX, {"rax", "eax", "ax", "al", "ah"}},
    {STP_RBX, {"rbx", "ebx", "bx", "bl", "bh"}},
    {STP_RCX, {"rcx", "ecx", "cx", "cl", "ch"}},
    {STP_RDX, {"rdx", "edx", "dx", "dl", "dh"}},
    {STP_RSI, {"rsi", "esi", "si", "sil"}},
    {STP_RDI, {"rdi", "edi", "di", "dil"}},
    {STP_RBP, {"rbp", "ebp", "bp", "bpl"}},
    {STP_RSP, {"rsp", "esp", "sp", "spl"}},
    {STP_R8, {"r8", "r8d", "r8w", "r8b"}},
    {STP_R9, {"r9", "r9d", "r9w", "r9b"}},
    {STP_R10, {"r10", "r10d", "r10w", "r10b"}},
    {STP_R11, {"r11", "r11d", "r11w", "r11b"}},
    {STP_R12, {"r12", "r12d", "r12w", "r12b"}},
    {STP_R13, {"r13", "r13d", "r13w", "r13b"}},
    {STP_R14, {"r14", "r14d", "r14w", "r14b"}},
    {STP_R15, {"r15", "r15d", "r15w", "r15b"}},
    {STP_RIP, {"rip"}},
}};

class OperandParser : OperandReader {
 public:
  OperandParser(std::string_view text, unsigned word_bytes)
      : OperandReader(text, word_bytes),
        word_bytes_(static_cast<int>(word_bytes)),
        thread_segment_(word_bytes == sizeof(uint64_t) ? "%fs:" : "%gs:") {}

  MarkerOperand parse() {
    if (take("$")) {
      parse_displacement();
    } else if (take("%xmm")) {
      operand().kind = MarkerOperand::Kind::in_vector_register;
      const std::optional<int64_t> number = parse_integer(take_word());
      if (!number || *number >= vector_register_count) throw refusal("a probe sees only %xmm0 to %xmm15");
      operand().vector_register = static_cast<int>(*number);
    } else if (rest().starts_with('%') && !rest().starts_with(thread_segment_)) {
      operand().kind = MarkerOperand::Kind::in_register;
      operand().base = parse_register();
      if (operand().size > word_bytes_) throw half_named();
    } else {
      parse_memory();
    }
    return finish();
  }

 private:
  Error half_named() const {
    return {"bad-marker-operand", refusal("it is in two registers, and the note names only one").what(),
            "rebuild the program with -DSTAP_SDT_ARG_CONSTRAINT=no, which keeps operands in memory"};
  }

  RegisterPart parse_register() {
    constexpr std::array<int, 5> widths = {64, 32, 16, 8, 8};
    const std::string_view name = take("%") ? take_word() : "";
    if (name.empty()) throw refusal("a register is missing");
    for (const RegisterNames& entry : registers) {
      for (size_t i = 0; i < widths.size(); i++) {
        if (entry.names[i] == name) return {entry.index, i + 1 == widths.size() ? 8 : 0, widths[i]};
      }
    }
    throw refusal(fmt::format("a probe sees only the general and xmm registers, and %{} is not one", name));
  }

  void parse_displacement() {
    const std::string_view suffix = parse_sum();
    const bool is_thread_local = suffix == "tpoff" || suffix == "TPOFF" || suffix == "ntpoff" || suffix == "NTPOFF";
    operand().is_from_offset_table = suffix == "GOTOFF";
    if (operand().is_thread_local && !operand().symbol.empty() && !is_thread_local)
      throw refusal("its symbol is not thread-local");
    if (!suffix.empty() && !operand().is_from_offset_table && !operand().is_thread_local)
      throw refusal(fmt::format("'@{}' is not understood", suffix));
  }

  void parse_memory() {
    operand().kind = MarkerOperand::Kind::in_memory;
    operand().is_thread_local = take(thread_segment_);
    if (!rest().starts_with('(')) parse_displacement();
    if (!take("(")) return;
    if (!rest().starts_with(',')) operand().base = parse_register();
    if (take(",")) operand().index = parse_register();
    if (take(",")) {
      const std::string_view scale = take_word();
      if (scale != "1" && scale != "2" && scale != "4" && scale != "8") throw refusal("its scale is not 1, 2, 4 or 8");
      operand().scale = scale[0] - '0';
    }
    if (!take(")")) throw refusal("a ')' is missing");
    // With a symbol, %rip only says how the instruction would encode the symbol's address.
    if (std::optional<RegisterPart>& base = operand().base; base && base->index == STP_RIP) {
      if (operand().symbol.empty()) throw refusal("it counts from an instruction that is not there");
      base.reset();
    }
  }

  int word_bytes_;
  std::string_view thread_segment_;
};

class X86Operands : public OperandSyntax {
 public:
  explicit X86Operands(unsigned word_bytes) : word_bytes_(word_bytes) {}

  std::vector<std::string> split(std::string_view operands) const override {
    std::optional<std::vector<std::string>> converted = operands_from_intel_syntax(operands);
    return converted ? std::move(*converted) : split_outside_brackets(operands);
  }

  MarkerOperand parse(std::string_view operand) const override { return OperandParser(operand, word_bytes_).parse(); }

 private:
  unsigned word_bytes_;
};

}  // namespace

bool is_register_name(std::string_view name) {
  const auto has_name = [&](const RegisterNames& entry) {
    return std::find(entry.names.begin(), entry.names.end(), name) != entry.names.end();
  };
  if (name.starts_with("xmm")) return parse_integer(name.substr(3)).has_value();
  return !name.empty() && std::any_of(registers.begin(), registers.end(), has_name);
}

const OperandSyntax& x86_operands(unsigned word_bytes) {
  static const X86Operands wide(sizeof(uint64_t));
  static const X86Operands narrow(sizeof(uint32_t));
  return word_bytes == sizeof(uint64_t) ? wide : narrow;
}

}  // namespace spile::target
