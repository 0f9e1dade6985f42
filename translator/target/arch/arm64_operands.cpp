// A marker's operands in the syntax of arm64 assemblers, as "-4@[sp, 12]".
#include <fmt/core.h>

#include "arch/arm64/registers.h"
#include "base/text.hpp"
#include "target/arch/instruction_sets.hpp"

namespace spile::target {
namespace {

constexpr int64_t vector_register_count = 32;
constexpr int64_t largest_shift = 4;

/// Of a name that is one of the letters and then a number below `count`.
std::optional<int> number_after(std::string_view letters, std::string_view name, int64_t count) {
  if (name.empty() || letters.find(name[0]) == std::string_view::npos) return std::nullopt;
  const std::optional<int64_t> number = parse_decimal(name.substr(1));
  return number && *number >= 0 && *number < count ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<RegisterPart> general_register(std::string_view name) {
  if (name == "sp") return RegisterPart{.index = STP_SP};
  if (name == "fp") return RegisterPart{.index = STP_FP};
  if (name == "lr") return RegisterPart{.index = STP_LR};
  const std::optional<int> number = number_after("xw", name, STP_X30 + 1);
  if (!number) return std::nullopt;
  return RegisterPart{.index = STP_X0 + *number, .bits = name[0] == 'w' ? 32 : 64};
}

class OperandParser : OperandReader {
 public:
  explicit OperandParser(std::string_view text) : OperandReader(text, sizeof(uint64_t)) {}

  MarkerOperand parse() {
    if (take("[")) {
      parse_memory();
    } else if (general_register(rest())) {
      operand().kind = MarkerOperand::Kind::in_register;
      operand().base = parse_register();
    } else if (const std::optional<int> number = number_after("vqdshb", rest(), vector_register_count)) {
      operand().kind = MarkerOperand::Kind::in_vector_register;
      operand().vector_register = *number;
      take_word();
    } else if (rest() == "xzr" || rest() == "wzr") {
      take_word();
    } else {
      take("#");
      parse_constant();
    }
    return finish();
  }

 private:
  RegisterPart parse_register() {
    const std::string_view name = take_word();
    if (const std::optional<RegisterPart> found = general_register(name)) return *found;
    throw refusal(name.empty() ? "a register is missing" : fmt::format("{} is not a general register", name));
  }

  void parse_constant() {
    if (const std::string_view suffix = parse_sum(); !suffix.empty())
      throw refusal(fmt::format("'@{}' is not understood", suffix));
  }

  bool take_comma() {
    if (!take(",")) return false;
    take(" ");
    return true;
  }

  void parse_memory() {
    operand().kind = MarkerOperand::Kind::in_memory;
    operand().base = parse_register();
    if (take_comma()) {
      take("#");
      if (take(":")) {
        parse_low_bits();
      } else if (rest().starts_with('x') || rest().starts_with('w')) {
        parse_index();
      } else {
        parse_constant();
      }
    }
    if (!take("]")) throw refusal("a ']' is missing");
  }

  /// The register holds the rest of the symbol's address, so the symbol says it all.
  void parse_low_bits() {
    const std::string_view part = take_word();
    operand().is_thread_local = part == "tprel_lo12" || part == "tprel_lo12_nc";
    if ((part != "lo12" && !operand().is_thread_local) || !take(":"))
      throw refusal(fmt::format("':{}:' is not understood", part));
    parse_constant();
    if (operand().symbol.empty()) throw refusal("a symbol is missing");
    if (operand().symbol.starts_with(".LANCHOR")) {
      throw Error("bad-marker-operand", refusal("it counts from a label that only the assembler knew").what(),
                  "rebuild the program with -fno-section-anchors, or read the variable by its name");
    }
    operand().base.reset();
  }

  void parse_index() {
    RegisterPart index = parse_register();
    if (take_comma()) {
      index.is_signed = take("sxtw") || take("sxtx");
      if (!index.is_signed && !take("uxtw") && !take("lsl")) throw refusal("its index is neither shifted nor extended");
      take(" ");
      take("#");
      const std::optional<int64_t> shift = rest().starts_with(']') ? 0 : parse_decimal(take_word());
      if (!shift || *shift < 0 || *shift > largest_shift) throw refusal("its shift is not from 0 to 4");
      operand().scale = 1 << *shift;
    }
    operand().index = index;
  }
};

class Arm64Operands : public OperandSyntax {
 public:
  std::vector<std::string> split(std::string_view operands) const override { return split_outside_brackets(operands); }
  MarkerOperand parse(std::string_view operand) const override { return OperandParser(operand).parse(); }
};

}  // namespace

const OperandSyntax& arm64_operands() {
  static const Arm64Operands operands;
  return operands;
}

}  // namespace spile::target
