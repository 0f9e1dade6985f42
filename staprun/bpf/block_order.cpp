#include "staprun/bpf/block_order.hpp"

#include <optional>
#include <set>

namespace spile::staprun::bpf {
namespace {

using portable::Condition;
using portable::Instruction;
using portable::Op;

struct Block {
  /// Without its label, or a jump at its end.
  std::vector<Instruction> code;
  /// Blocks. A branch is the last of `code`.
  std::optional<size_t> branch, next;
  std::vector<size_t> forward_successors;
  size_t predecessors_left = 0;
};

std::vector<Block> blocks_of(const portable::Function& function) {
  std::vector<Block> blocks(1);
  std::vector<size_t> by_label(function.label_count);
  std::vector<std::pair<size_t, int64_t>> jumps;
  const auto start_block = [&](bool runs_on) {
    if (runs_on) blocks.back().next = blocks.size();
    blocks.emplace_back();
  };
  for (const Instruction& step : function.code) {
    if (step.op == Op::label) {
      if (!blocks.back().code.empty()) start_block(true);
      by_label.at(step.target) = blocks.size() - 1;
    } else if (step.op == Op::jump) {
      jumps.emplace_back(blocks.size() - 1, step.target);
      start_block(false);
    } else {
      blocks.back().code.push_back(step);
      if (step.op == Op::branch || step.op == Op::leave || step.op == Op::halt || step.op == Op::tail_call)
        start_block(step.op == Op::branch);
    }
  }
  blocks.back().code.push_back({.op = Op::halt});
  for (const auto& [block, label] : jumps) blocks[block].next = by_label.at(label);
  for (Block& block : blocks) {
    if (!block.code.empty() && block.code.back().op == Op::branch) block.branch = by_label.at(block.code.back().target);
  }
  return blocks;
}

/// A search in depth, in which an edge to a block on the path closes a loop.
void find_forward_edges(std::vector<Block>& blocks) {
  enum class State : uint8_t { unseen, on_path, done };
  std::vector<State> states(blocks.size());
  states[0] = State::on_path;
  for (std::vector<std::pair<size_t, int>> path{{0, 0}}; !path.empty();) {
    const size_t from = path.back().first;
    const int edge = path.back().second++;
    if (edge == 2) {
      states[from] = State::done;
      path.pop_back();
      continue;
    }
    const std::optional<size_t> to = edge == 0 ? blocks[from].next : blocks[from].branch;
    if (!to || states[*to] == State::on_path) continue;
    blocks[from].forward_successors.push_back(*to);
    blocks[*to].predecessors_left++;
    if (states[*to] == State::done) continue;
    states[*to] = State::on_path;
    path.emplace_back(*to, 0);
  }
}

std::vector<size_t> order_of(std::vector<Block>& blocks) {
  find_forward_edges(blocks);
  std::vector<size_t> order;
  for (std::set<size_t> ready{0}; !ready.empty();) {
    order.push_back(ready.extract(ready.begin()).value());
    for (const size_t successor : blocks[order.back()].forward_successors) {
      if (--blocks[successor].predecessors_left == 0) ready.insert(successor);
    }
  }
  return order;
}

/// They come in pairs.
Condition opposite(Condition condition) {
  return static_cast<Condition>(static_cast<unsigned>(condition) ^ 1U);
}

}  // namespace

portable::Function in_forward_order(const portable::Function& function) {
  std::vector<Block> blocks = blocks_of(function);
  const std::vector<size_t> order = order_of(blocks);
  portable::Function result{function.name, {}, static_cast<int64_t>(blocks.size()), function.is_cold};
  for (size_t i = 0; i < order.size(); i++) {
    Block& block = blocks[order[i]];
    const size_t following = i + 1 < order.size() ? order[i + 1] : blocks.size();
    if (block.branch == following) {
      std::swap(block.branch, block.next);
      block.code.back().condition = opposite(block.code.back().condition);
    }
    if (block.branch) block.code.back().target = static_cast<int64_t>(*block.branch);
    result.code.push_back({.op = Op::label, .target = static_cast<int64_t>(order[i])});
    result.code.insert(result.code.end(), block.code.begin(), block.code.end());
    if (block.next && block.next != following)
      result.code.push_back({.op = Op::jump, .target = static_cast<int64_t>(*block.next)});
  }
  return result;
}

}  // namespace spile::staprun::bpf
