#include "ir/node.hpp"

namespace spile::ir {

Node::Node() = default;

Node::Node(Op op, Type type, int64_t number, std::vector<Node> operands, Detail detail)
    : op(op), type(type), number(number), operands(std::move(operands)), detail(std::move(detail)) {}

Node::Node(const Node& other) = default;
Node::Node(Node&& other) noexcept = default;
Node::~Node() = default;

Node& Node::operator=(const Node& other) {
  if (this != &other) *this = Node(other);
  return *this;
}

Node& Node::operator=(Node&& other) noexcept {
  op = other.op;
  type = other.type;
  number = other.number;
  where = other.where;
  detail = std::move(other.detail);
  std::vector<Node> taken = std::move(other.operands);
  operands.swap(taken);
  return *this;
}

}  // namespace spile::ir
