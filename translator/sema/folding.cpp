#include "sema/folding.hpp"

#include <optional>

#include "ir/build.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;

constexpr uint64_t shift_mask = 63;

/// Nothing for a division by zero, which must fail when it runs.
std::optional<uint64_t> evaluate(BinaryOperator op, int64_t left, int64_t right) {
  const auto wide_left = static_cast<uint64_t>(left);
  const auto wide_right = static_cast<uint64_t>(right);
  if (is_division(op) && right == 0) return std::nullopt;
  switch (op) {
    case BinaryOperator::logical_or: return left != 0 || right != 0;
    case BinaryOperator::logical_and: return left != 0 && right != 0;
    case BinaryOperator::bit_or: return wide_left | wide_right;
    case BinaryOperator::bit_xor: return wide_left ^ wide_right;
    case BinaryOperator::bit_and: return wide_left & wide_right;
    case BinaryOperator::less: return left < right;
    case BinaryOperator::less_equal: return left <= right;
    case BinaryOperator::greater: return left > right;
    case BinaryOperator::greater_equal: return left >= right;
    case BinaryOperator::equal: return left == right;
    case BinaryOperator::not_equal: return left != right;
    case BinaryOperator::shift_left: return wide_left << (wide_right & shift_mask);
    case BinaryOperator::shift_right: return left >> (wide_right & shift_mask);
    case BinaryOperator::shift_right_unsigned: return wide_left >> (wide_right & shift_mask);
    case BinaryOperator::add: return wide_left + wide_right;
    case BinaryOperator::subtract: return wide_left - wide_right;
    case BinaryOperator::multiply: return wide_left * wide_right;
    case BinaryOperator::divide: return right == -1 ? 0 - wide_left : static_cast<uint64_t>(left / right);
    case BinaryOperator::remainder: return right == -1 ? 0 : left % right;
    default: return std::nullopt;
  }
}

uint64_t evaluate(UnaryOperator op, uint64_t operand) {
  switch (op) {
    case UnaryOperator::negate: return 0 - operand;
    case UnaryOperator::logical_not: return operand == 0 ? 1 : 0;
    case UnaryOperator::complement: return ~operand;
    default: return operand;
  }
}

std::optional<uint64_t> constant_value(const Node& node) {
  if (node.op != Op::unary && node.op != Op::binary) return std::nullopt;
  const Node& left = node.operands.front();
  const Node& right = node.operands.back();
  if (node.op == Op::unary) {
    if (left.op != Op::number) return std::nullopt;
    return evaluate(static_cast<UnaryOperator>(node.number), left.number);
  }
  const BinaryOperator op = node.binary_operator();
  if (left.op != Op::number) return std::nullopt;
  if (right.op == Op::number) return evaluate(op, left.number, right.number);
  const bool is_decided = is_short_circuit(op) && (left.number != 0) == (op == BinaryOperator::logical_or);
  return is_decided ? evaluate(op, left.number, 0) : std::nullopt;
}

}  // namespace

bool fold(Node& node) {
  if ((node.op == Op::select || node.op == Op::branch) && node.operands[0].op == Op::number) {
    node = std::move(node.operands[node.operands[0].number != 0 ? 1 : 2]);
    return true;
  }
  if (node.op == Op::loop && node.operands[0].op == Op::number && node.operands[0].number == 0) {
    node = ir::block();
    return true;
  }
  const std::optional<uint64_t> value = constant_value(node);
  if (!value) return false;
  const Location where = node.where;
  node = ir::number(static_cast<int64_t>(*value));
  node.where = where;
  return true;
}

}  // namespace spile::sema
