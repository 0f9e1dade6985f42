// Shorthand for making IR. These nodes have no place in the script; lowering gives them one.
#pragma once

#include <string>
#include <vector>

#include "ir/node.hpp"

namespace spile::ir {

enum class Space { kernel, user };

/// A list of operands that moves them, where braces would copy.
template <typename... Nodes>
std::vector<Node> list(Nodes... nodes) {
  std::vector<Node> result;
  result.reserve(sizeof...(nodes));
  (result.push_back(std::move(nodes)), ...);
  return result;
}

Node number(int64_t value);
Node string(std::string text);
/// A string for a native to interpret, which MAXSTRINGLEN does not cut.
Node table(std::string text);
bool is_table(const Node& node);
Node unary(UnaryOperator op, Node operand);
/// Arithmetic wraps at 64 bits. Comparison and division are signed.
Node binary(BinaryOperator op, Node left, Node right);
/// Folds a constant offset into `base` where it can.
Node plus(Node base, int64_t offset);
Node select(Node condition, Node if_true, Node if_false);
/// `fallback` if evaluating `value` raises an error.
Node or_else(Node value, Node fallback);
/// The `width` bits of `value` from bit `shift` up, extended to 64.
Node extract_bits(Node value, int shift, int width, bool is_signed);
/// As the script's sprintf.
Node sprint(const std::string& format, std::vector<Node> arguments);
Node block(std::vector<Node> statements = {});

Node apply(Primitive primitive, std::vector<Node> arguments = {});
/// Calls a native that the standard tapsets declare. The call gets that declaration once the script is lowered.
Node call_native(const std::string& name, Type result, std::vector<Node> arguments = {});
/// The run-time value of an anchor. It fails if the module or program is not loaded.
Node anchor_address(AnchorPtr anchor);

/// `size` is 1, 2, 4 or 8.
Node load(Space space, Node address, int size, bool is_signed);
/// Gives `value`, as the other writes below do.
Node store(Space space, Node address, int size, Node value);
/// A C string of at most `limit` bytes; 0 for as many as fit.
Node load_string(Space space, Node address, int64_t limit = 0);
/// `index` is an enum stp_register. The probe must be of a kind that has registers.
Node read_register(int index);
Node write_register(int index, Node value);
/// A word of stp_probe_state.arguments.
Node read_argument(int index);
Node write_argument(int index, Node value);
/// The site's own strings, so that sites which differ only in these share a handler.
Node site_label();
Node site_group();

}  // namespace spile::ir
