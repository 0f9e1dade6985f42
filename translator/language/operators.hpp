// The language's operators, which the syntax tree and the IR share.
#pragma once

#include <optional>
#include <string_view>

namespace spile {

enum class UnaryOperator { plus, negate, logical_not, complement };

enum class BinaryOperator {
  logical_or,
  logical_and,
  bit_or,
  bit_xor,
  bit_and,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  shift_left,
  shift_right,
  shift_right_unsigned,
  concatenate,
  add,
  subtract,
  multiply,
  divide,
  remainder,
};

std::string_view spelling(UnaryOperator op);
std::string_view spelling(BinaryOperator op);
std::optional<UnaryOperator> unary_operator(std::string_view text);
std::optional<BinaryOperator> binary_operator(std::string_view text);

inline bool is_comparison(BinaryOperator op) {
  return op >= BinaryOperator::less && op <= BinaryOperator::not_equal;
}

inline bool is_short_circuit(BinaryOperator op) {
  return op == BinaryOperator::logical_and || op == BinaryOperator::logical_or;
}

inline bool is_division(BinaryOperator op) {
  return op == BinaryOperator::divide || op == BinaryOperator::remainder;
}

}  // namespace spile
