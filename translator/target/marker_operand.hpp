// Where a marker's note says that an argument is.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.hpp"
#include "elf/architecture.hpp"

namespace spile::target {

struct RegisterPart {
  int index = 0;  ///< An enum stp_register.
  int shift = 0;  ///< 8 for %ah and its kin.
  int bits = 64;
  bool is_signed = false;
};

/// An operand in the assembler's syntax. A constant's value and a memory operand's address are both
/// symbol + offset + base + index * scale.
struct MarkerOperand {
  enum class Kind { constant, in_register, in_vector_register, in_memory };

  Kind kind = Kind::constant;
  int size = 8;
  bool is_signed = false;
  bool is_floating = false;
  std::string symbol;
  int64_t offset = 0;
  std::optional<RegisterPart> base;
  std::optional<RegisterPart> index;
  int scale = 1;
  int vector_register = 0;
  /// The address counts from the thread pointer, and the symbol is a thread-local one.
  bool is_thread_local = false;
  /// The symbol stands for its distance from the global offset table.
  bool is_from_offset_table = false;
};

class OperandSyntax {
 public:
  virtual ~OperandSyntax() = default;

  virtual std::vector<std::string> split(std::string_view operands) const = 0;
  /// Throws an Error that says what is wrong with it.
  virtual MarkerOperand parse(std::string_view operand) const = 0;
};

const OperandSyntax& operand_syntax_of(const Architecture& architecture);

/// Splits at the spaces that are outside brackets, and drops the others.
std::vector<std::string> split_outside_brackets(std::string_view operands);

/// Reads the parts that are alike in every syntax.
class OperandReader {
 protected:
  OperandReader(std::string_view text, unsigned word_bytes);

  Error refusal(const std::string& why) const;
  bool take(std::string_view text);
  std::string_view take_word();
  /// Adds numbers, and at most one symbol, to the operand. Returns what follows an '@' after the symbol.
  std::string_view parse_sum();
  /// Throws unless all has been read.
  MarkerOperand finish() const;

  std::string_view rest() const { return rest_; }
  MarkerOperand& operand() { return operand_; }

 private:
  void parse_size();

  std::string_view whole_;
  std::string_view rest_;
  MarkerOperand operand_;
};

}  // namespace spile::target
