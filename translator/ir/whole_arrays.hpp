// The two operations on a whole array. Each is a form of a node that analyses already know to read that array.
#pragma once

#include "ir/node.hpp"

namespace spile::ir {

/// @count(array) is a `contains` with no keys.
inline bool counts_elements(const Node& node) {
  return node.op == Op::contains && node.operands.empty();
}

/// print(array) is an `each_element` with no variables, and no body.
inline bool prints_elements(const Node& node) {
  return node.op == Op::each_element && node.operands[3].operands.empty();
}

}  // namespace spile::ir
