// How a routine pays for its actions and its work as it goes. abi/budget.h has the rules.
#include <utility>

#include "bpf/abi.hpp"
#include "bpf/writer.hpp"
#include "emit/costs.hpp"
#include "emit/routine_facts.hpp"

namespace spile::bpf {

using emit::work_quantum;
using ir::Node;
using ir::Op;

void Writer::owe_for_string(const Value& string, size_t passes) {
  owe(passes * emit::cost_of_string);
  if (unit_.options().limits.string_bytes <= emit::short_string_bytes) return;
  call("stp_bpf_owe_for_words", {context, string, known(static_cast<int64_t>(2 * passes))});
  owe(work_quantum / 4);
}

/// Takes the amount in a0 from the context's counter at this offset.
void Writer::spend(size_t counter, const Node& node) {
  const int64_t covered = new_label();
  load(reg::a1, reg::context, static_cast<int64_t>(counter));
  binary(Code::subtract, reg::a1, reg::a1, reg::a0);
  store(reg::context, static_cast<int64_t>(counter), reg::a1);
  branch(Condition::at_least, reg::a1, reg::zero, covered);
  call("stp_renew_budget", {context});
  fail_unless(reg::a0, node);
  label(covered);
}

void Writer::pay(const Node& node, const Value* made_text) {
  const auto unpaid = static_cast<int64_t>(std::exchange(unpaid_work_, 0));
  if (made_text) {
    load(reg::a0, reg::stack, made_text->number, sizeof(uint32_t));
    with_number(Code::multiply, reg::a0, reg::a0, emit::cost_of_made_byte);
    with_number(Code::add, reg::a0, reg::a0, unpaid);
  } else {
    constant(reg::a0, unpaid);
  }
  spend(offsetof(stp_context, work_left), node);
}

void Writer::pay_if_due(const Node& node) {
  if (unpaid_work_ >= work_quantum) pay(node);
  most_unpaid_ = std::max(most_unpaid_, unpaid_work_);
}

void Writer::finish(const Node& node, const Value& result) {
  if (emit::is_checked_afterwards(node)) fail_if_failed(node);
  owe(emit::own_cost(node, unit_) + (node.op == Op::call ? callees_[node.index()].unpaid_work : 0));
  if (emit::has_open_cost(node)) {
    const bool gives_text = node.type == ir::Type::string && result.kind == Value::Kind::temporary_string;
    pay(node, gives_text ? &result : nullptr);
  }
  pay_if_due(node);
}

void Writer::charge(size_t actions, const Node& node) {
  pay_if_due(node);
  if (actions == 0) return;
  constant(reg::a0, static_cast<int64_t>(actions));
  spend(offsetof(stp_context, actions_left), node);
  unpaid_work_ = 0;
}

/// An error is dear, so one that is caught is paid for at once.
void Writer::catch_error(int64_t caught, const Value& message, const Node& node) {
  label(caught);
  call("stp_catch", {context, message});
  branch(Condition::equal, reg::a0, reg::zero, on_failure_);
  unpaid_work_ = work_quantum;
  pay_if_due(node);
}

}  // namespace spile::bpf
