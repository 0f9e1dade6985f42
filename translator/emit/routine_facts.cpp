#include "emit/routine_facts.hpp"

#include <fmt/core.h>

#include <span>

#include "base/text.hpp"

namespace spile::emit {
namespace {

using ir::Node;
using ir::Op;

constexpr size_t longest_quoted_token = 40;

/// Whether the statement after it is sure to run, errors aside.
bool is_straight(const Node& statement) {
  return statement.op < Op::block || statement.op == Op::erase;
}

bool may_change_variables(const Node& node, const ir::CallGraph& calls) {
  bool changes = false;
  ir::walk(node, [&](const Node& part) {
    changes =
        changes || ir::is_assignment(part.op) || (part.op == Op::call && calls.summary(part.index()).writes_globals);
  });
  return changes;
}

std::vector<bool> locals_used_in(const Node& body, size_t count) {
  std::vector<bool> is_used(count);
  ir::for_each_access(body, [&](const ir::Access& access) {
    if (!access.is_global) is_used[access.index] = true;
  });
  return is_used;
}

}  // namespace

std::vector<ChargedStatement> charged_statements(const Node& body) {
  std::vector<ChargedStatement> list;
  size_t first = 0;
  for (const Node& statement : body.op == Op::block ? std::span(body.operands) : std::span(&body, 1)) {
    list.push_back({&statement});
    const bool is_action = statement.where.in_user_code() && statement.op != Op::set_condition;
    list[first].actions = list[first].actions.value_or(0) + (is_action ? 1 : 0);
    if (!is_straight(statement)) first = list.size();
  }
  return list;
}

bool is_checked_afterwards(const Node& node) {
  const bool tests_itself = node.op == Op::binary || ir::is_assignment(node.op) || node.op >= Op::block;
  // Any function can run out of its budget.
  return node.op == Op::call || (!tests_itself && (ir::own_effects(node) & ir::may_fail) != 0);
}

std::string place_of_error(const Node& node) {
  if (node.where.in_user_code() && (ir::own_effects(node) & ir::speaks_for_script) != 0) return "";
  const Location where = node.where.outermost();
  const std::string_view token = where.text().substr(0, longest_quoted_token);
  const bool is_word = !token.empty() &&
                       (std::isalpha(static_cast<unsigned char>(token[0])) != 0 || contains("_$@", token.substr(0, 1)));
  return fmt::format("{} '{}' at {}", is_word ? "identifier" : "operator", token, where.describe());
}

size_t first_unchanged_operand(const std::vector<Node>& operands, bool must_copy, const Node* then,
                               const ir::CallGraph& calls) {
  size_t first = operands.size();
  if (must_copy || (then && may_change_variables(*then, calls))) return first;
  while (first > 1 && !may_change_variables(operands[first - 1], calls)) first--;
  return first > 0 ? first - 1 : 0;
}

unsigned wildcards(const std::vector<Node>& keys) {
  unsigned mask = 0;
  for (size_t i = 0; i < keys.size(); i++) mask |= keys[i].op == Op::any_key ? 1U << i : 0;
  return mask;
}

std::vector<ir::FormatPiece> typed_pieces(const Node& format) {
  std::vector<ir::FormatPiece> pieces = format.get<ir::Format>().pieces;
  for (size_t i = 0; i < pieces.size(); i++) {
    // Pieces that go by type have one argument each.
    if (pieces[i].conversion == ir::FormatPiece::by_type)
      pieces[i].conversion = format.operands[i].type == ir::Type::string ? 's' : 'd';
  }
  return pieces;
}

std::vector<size_t> saved_locals(const ir::Routine& handler) {
  const std::vector<bool> is_read = locals_used_in(handler.body, handler.locals.size());
  const std::vector<bool> is_set = locals_used_in(handler.entry_body, handler.locals.size());
  std::vector<size_t> saved;
  for (size_t i = 0; i < handler.locals.size(); i++) {
    if (handler.locals[i].is_saved && is_read[i] && is_set[i]) saved.push_back(i);
  }
  return saved;
}

}  // namespace spile::emit
