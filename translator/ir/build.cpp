#include "ir/build.hpp"

#include "ir/format.hpp"

namespace spile::ir {
namespace {

constexpr int word_bits = 64;
constexpr int byte_bits = 8;

Node space_number(Space space) {
  return number(space == Space::user ? 1 : 0);
}

}  // namespace

Node number(int64_t value) {
  return {Op::number, Type::number, value};
}

Node string(std::string text) {
  text.resize(std::min(text.size(), text.find('\0')));
  return {Op::string, Type::string, 0, {}, std::move(text)};
}

Node table(std::string text) {
  return {Op::string, Type::string, 1, {}, std::move(text)};
}

bool is_table(const Node& node) {
  return node.op == Op::string && node.number == 1;
}

Node unary(UnaryOperator op, Node operand) {
  return {Op::unary, Type::number, static_cast<int64_t>(op), list(std::move(operand))};
}

Node binary(BinaryOperator op, Node left, Node right) {
  return {Op::binary, op == BinaryOperator::concatenate ? Type::string : Type::number, static_cast<int64_t>(op),
          list(std::move(left), std::move(right))};
}

Node plus(Node base, int64_t offset) {
  const bool is_offset_already =
      base.op == Op::binary && base.binary_operator() == BinaryOperator::add && base.operands[1].op == Op::number;
  if (base.op == Op::number || is_offset_already) {
    int64_t& constant = is_offset_already ? base.operands[1].number : base.number;
    constant = static_cast<int64_t>(static_cast<uint64_t>(constant) + static_cast<uint64_t>(offset));
    return base;
  }
  if (offset == 0 && base.type == Type::number) return base;
  return binary(BinaryOperator::add, std::move(base), number(offset));
}

Node select(Node condition, Node if_true, Node if_false) {
  const Type type = if_true.type;
  return {Op::select, type, 0, list(std::move(condition), std::move(if_true), std::move(if_false))};
}

Node or_else(Node value, Node fallback) {
  const Type type = fallback.type;
  return {Op::or_else, type, 0, list(std::move(value), std::move(fallback))};
}

Node extract_bits(Node value, int shift, int width, bool is_signed) {
  if (width >= word_bits) return value;
  Node at_top = binary(BinaryOperator::shift_left, std::move(value), number(word_bits - shift - width));
  return binary(is_signed ? BinaryOperator::shift_right : BinaryOperator::shift_right_unsigned, std::move(at_top),
                number(word_bits - width));
}

Node sprint(const std::string& format, std::vector<Node> arguments) {
  return {Op::format, Type::string, 1, std::move(arguments), std::make_shared<const Format>(parse_format(format))};
}

Node block(std::vector<Node> statements) {
  return {Op::block, Type::none, 0, std::move(statements)};
}

Node apply(Primitive primitive, std::vector<Node> arguments) {
  Node node(Op::primitive, Type::none, static_cast<int64_t>(primitive), std::move(arguments));
  node.type = operation_of(node)->result;
  return node;
}

Node call_native(const std::string& name, Type result, std::vector<Node> arguments) {
  Native undeclared{.name = name, .result = result, .is_implicit = true};
  return {Op::native, result, 0, std::move(arguments), std::make_shared<const Native>(std::move(undeclared))};
}

Node anchor_address(AnchorPtr anchor) {
  return {Op::anchor, Type::number, 0, {}, std::move(anchor)};
}

Node load(Space space, Node address, int size, bool is_signed) {
  Node value = apply(Primitive::load, list(space_number(space), std::move(address), number(size)));
  return is_signed ? extract_bits(std::move(value), 0, size * byte_bits, true) : value;
}

Node store(Space space, Node address, int size, Node value) {
  return apply(Primitive::store, list(space_number(space), std::move(address), number(size), std::move(value)));
}

Node load_string(Space space, Node address, int64_t limit) {
  return apply(Primitive::load_text, list(space_number(space), std::move(address), number(limit)));
}

Node read_register(int index) {
  return apply(Primitive::read_register, list(number(index)));
}

Node write_register(int index, Node value) {
  return apply(Primitive::write_register, list(number(index), std::move(value)));
}

Node read_argument(int index) {
  return apply(Primitive::read_argument, list(number(index)));
}

Node write_argument(int index, Node value) {
  return apply(Primitive::write_argument, list(number(index), std::move(value)));
}

Node site_label() {
  return apply(Primitive::site_label);
}

Node site_group() {
  return apply(Primitive::site_group);
}

}  // namespace spile::ir
