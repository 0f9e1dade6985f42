#include "staprun/bpf/flatten.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "staprun/bpf/block_order.hpp"

namespace spile::staprun::bpf {
namespace {

using portable::Condition;
using portable::Function;
using portable::Instruction;
using portable::Op;
namespace reg = portable::reg;

/// A call that is not inlined costs about 100 instructions, and each one that is must be verified.
constexpr size_t always_inlined = 10, largest_inlined = 130, most_inlined = 900, deepest_inlined = 8;
constexpr portable::Register callee_number = reg::first_extra + 5;

bool ends_flow(Op op) {
  return op == Op::jump || op == Op::leave || op == Op::halt;
}

bool is_kept_by_callee(portable::Register number) {
  constexpr portable::Register s0 = 8, s1 = 9, s2 = 18, s11 = 27;
  return number == s0 || number == s1 || (number >= s2 && number <= s11);
}

/// A root has no caller whose registers it must keep. It would save them as soon as it has its frame.
Function without_saves(Function root) {
  std::map<int64_t, portable::Register> saved;
  bool is_in_prologue = false;
  std::erase_if(root.code, [&](const Instruction& step) {
    const bool saves = is_in_prologue && step.op == Op::store && step.a == reg::stack &&
                       (step.b == reg::link || is_kept_by_callee(step.b));
    is_in_prologue = saves || (step.op == Op::add && step.d == reg::stack && step.number < 0 && saved.empty());
    if (saves) saved[step.number] = step.b;
    return saves;
  });
  std::erase_if(root.code, [&](const Instruction& step) {
    return step.op == Op::load && step.a == reg::stack && saved.contains(step.number) && saved[step.number] == step.d;
  });
  return root;
}

/// Inlined, it has no return address to keep, and then often no use for a frame.
Function for_inlining(Function function) {
  const auto moves_frame = [](const Instruction& step) {
    return step.op == Op::add && step.d == reg::stack && step.a == reg::stack && step.b == reg::immediate;
  };
  std::erase_if(function.code, [](const Instruction& step) {
    return step.a == reg::stack && (step.op == Op::load ? step.d : step.b) == reg::link;
  });
  const bool uses_frame = std::ranges::any_of(function.code, [&](const Instruction& step) {
    return !moves_frame(step) && (step.a == reg::stack || step.b == reg::stack || step.d == reg::stack);
  });
  if (!uses_frame) std::erase_if(function.code, moves_frame);
  return function;
}

class Flattener {
 public:
  Flattener(const std::vector<Function>& functions, const std::set<int64_t>& handlers)
      : functions_(functions), handlers_(handlers) {}

  FlatCode run(const Function& root) {
    const int64_t end = new_label();
    expand(root, end, true);
    put({.op = Op::label, .target = end});
    put({.op = Op::halt});
    for (size_t done = 0; done < pending_.size(); done++) {
      put({.op = Op::label, .target = entries_.at(pending_[done])});
      expand(functions_.at(pending_[done]), std::nullopt, false);
      if (done + 1 == pending_.size() && switchboard_) {
        for (const int64_t target : indirect_targets_) entry_of(target);
      }
    }
    if (switchboard_) {
      put({.op = Op::label, .target = *switchboard_});
      write_switchboard(std::vector(indirect_targets_.begin(), indirect_targets_.end()));
    }
    return {reachable_part(), label_count_};
  }

 private:
  int64_t new_label() { return static_cast<int64_t>(label_count_++); }
  void put(const Instruction& step) { code_.push_back(step); }

  int64_t entry_of(int64_t function) {
    const auto [entry, is_new] = entries_.try_emplace(function, 0);
    if (is_new) pending_.push_back(function);
    return is_new ? entry->second = new_label() : entry->second;
  }

  /// With an `end` it is inlined, and goes there in place of returning.
  void expand(const Function& function, std::optional<int64_t> end, bool is_hot) {
    const auto first_label = static_cast<int64_t>(label_count_);
    const Function ordered = in_forward_order(end ? for_inlining(function) : function);
    label_count_ += ordered.label_count;
    expanding_.push_back(&function);
    for (Instruction step : ordered.code) {
      if (step.op == Op::label || step.op == Op::jump || step.op == Op::branch) step.target += first_label;
      if (step.op == Op::function_address) indirect_targets_.insert(step.target);
      if (step.op == Op::call || step.op == Op::call_indirect || (step.op == Op::tail_call && end)) {
        call(step, is_hot);
      } else if (step.op == Op::tail_call) {
        put({.op = Op::jump, .target = entry_of(step.target)});
      } else if (step.op != Op::leave || !end) {
        put(step);
      }
      if (end && (step.op == Op::leave || step.op == Op::tail_call)) put({.op = Op::jump, .target = *end});
      if (needs_hook_context(step)) put({.op = Op::label, .target = new_label()});
    }
    expanding_.pop_back();
  }

  bool is_inlined(const Function& callee, bool is_hot) {
    if (expanding_.size() > deepest_inlined || std::ranges::count(expanding_, &callee) != 0) return false;
    if (callee.code.size() <= always_inlined) return true;
    if (!is_hot || callee.is_cold || callee.code.size() > std::min(largest_inlined, room_to_inline_)) return false;
    room_to_inline_ -= callee.code.size();
    return true;
  }

  void call(const Instruction& step, bool is_hot) {
    const int64_t after = new_label();
    const bool is_indirect = step.op == Op::call_indirect;
    if (!is_indirect && is_inlined(functions_.at(step.target), is_hot)) {
      expand(functions_[step.target], after, is_hot);
    } else if (!is_indirect) {
      put({.op = Op::call, .target = entry_of(step.target)});
    } else {
      call_indirectly(step.a, after, is_hot);
    }
    put({.op = Op::label, .target = after});
  }

  /// Most programs have one handler, which the first such call takes in.
  void call_indirectly(portable::Register callee, int64_t after, bool is_hot) {
    const bool is_inlined_here = is_hot && handlers_.size() == 1 && !std::exchange(has_inlined_handler_, true);
    if (is_inlined_here) {
      const int64_t other = new_label();
      const int64_t handler = *handlers_.begin();
      put({.op = Op::branch,
           .a = callee,
           .b = reg::immediate,
           .condition = Condition::unequal,
           .target = other,
           .number = handler});
      expand(functions_.at(handler), after, true);
      put({.op = Op::label, .target = other});
    }
    if (!is_inlined_here) indirect_targets_.insert(handlers_.begin(), handlers_.end());
    if (!switchboard_) switchboard_ = new_label();
    for (const int64_t target : indirect_targets_) entry_of(target);
    if (callee != callee_number) put({.op = Op::move, .d = callee_number, .a = callee});
    put({.op = Op::call, .target = *switchboard_});
  }

  void write_switchboard(std::span<const int64_t> targets) {
    if (targets.size() <= 1) {
      put(targets.empty() ? Instruction{.op = Op::halt}
                          : Instruction{.op = Op::jump, .target = entries_.at(targets[0])});
      return;
    }
    const size_t half = targets.size() / 2;
    const int64_t upper = new_label();
    put({.op = Op::branch,
         .a = callee_number,
         .b = reg::immediate,
         .condition = Condition::not_below,
         .target = upper,
         .number = targets[half]});
    write_switchboard(targets.first(half));
    put({.op = Op::label, .target = upper});
    write_switchboard(targets.subspan(half));
  }

  /// The verifier refuses code that nothing leads to. Labels that nothing names go too, as each costs a little.
  std::vector<Instruction> reachable_part() {
    std::vector<size_t> places(label_count_);
    for (size_t i = 0; i < code_.size(); i++) {
      if (code_[i].op == Op::label) places[code_[i].target] = i;
    }
    std::vector<bool> is_reached(code_.size());
    std::vector<bool> is_named(label_count_);
    for (std::vector<size_t> pending{0}; !pending.empty();) {
      size_t at = pending.back();
      for (pending.pop_back(); at < code_.size() && !is_reached[at]; at++) {
        Instruction& step = code_[at];
        is_reached[at] = true;
        if (step.op == Op::jump && leads_straight_to(at + 1, places[step.target]))
          step = {.op = Op::label, .target = new_label()};
        if (step.op == Op::call || needs_hook_context(step)) is_named[code_[at + 1].target] = true;
        if (step.op == Op::jump || step.op == Op::branch || step.op == Op::call) {
          is_named[step.target] = true;
          pending.push_back(places[step.target]);
        }
        if (ends_flow(step.op)) break;
      }
    }
    is_named.resize(label_count_);
    std::vector<Instruction> kept;
    for (size_t i = 0; i < code_.size(); i++) {
      const Instruction& step = code_[i];
      if (!is_reached[i] || (step.op == Op::label && !is_named[step.target])) continue;
      if (step.op == Op::label && !kept.empty() && kept.back().op == Op::jump && kept.back().target == step.target)
        kept.pop_back();
      kept.push_back(step);
    }
    return kept;
  }

  bool leads_straight_to(size_t from, size_t place) const {
    return place >= from &&
           std::all_of(&code_[from], &code_[place], [](const Instruction& step) { return step.op == Op::label; });
  }

  const std::vector<Function>& functions_;
  const std::set<int64_t>& handlers_;
  std::set<int64_t> indirect_targets_;
  std::vector<Instruction> code_;
  size_t label_count_ = 0;
  std::map<int64_t, int64_t> entries_;
  std::vector<int64_t> pending_;
  std::vector<const Function*> expanding_;
  std::optional<int64_t> switchboard_;
  size_t room_to_inline_ = most_inlined;
  bool has_inlined_handler_ = false;
};

}  // namespace

FlatCode flatten(const std::vector<Function>& functions, const Function& root, const std::set<int64_t>& handlers) {
  return Flattener(functions, handlers).run(without_saves(root));
}

}  // namespace spile::staprun::bpf
