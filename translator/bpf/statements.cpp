#include <utility>

#include "bpf/abi.hpp"
#include "bpf/writer.hpp"
#include "emit/routine_facts.hpp"
#include "ir/whole_arrays.hpp"

namespace spile::bpf {

using ir::Node;
using ir::Op;
using ir::Type;

void Writer::statements(const Node& body) {
  for (const auto& [next, actions] : emit::charged_statements(body)) {
    if (actions) charge(*actions, *next);
    const size_t frame_before = frame_used_;
    statement(*next);
    frame_used_ = frame_before;
  }
}

void Writer::statement(const Node& node) {
  if (node.op != Op::block) lock_before(node.op == Op::branch ? node.operands[0] : node);
  switch (node.op) {
    case Op::block: statements(node); break;
    case Op::branch: choose(node); break;
    case Op::loop: loop(node); break;
    case Op::each_element: each_element(node); break;
    case Op::each_bucket: each_bucket(node); break;
    case Op::attempt: attempt(node); break;
    case Op::erase: erase(node.operands[0]); break;
    case Op::break_loop: jump(loops_.back().end); break;
    case Op::continue_loop: jump(loops_.back().next); break;
    case Op::leave:
      if (!node.operands.empty() && routine_.result == Type::none) value(node.operands[0]);
      if (!node.operands.empty() && routine_.result != Type::none) set_result(result_, node.operands[0]);
      most_unpaid_ = std::max(most_unpaid_, unpaid_work_);
      jump(out_);
      break;
    case Op::decline:
      call("stp_bpf_decline", {context});
      jump(out_);
      break;
    // Nothing is disarmed, and each handler tests its own condition.
    case Op::set_condition: break;
    default: value(node);
  }
  if (node.op == Op::erase || node.op == Op::each_element || node.op == Op::each_bucket) finish(node, {});
}

void Writer::choose(const Node& node) {
  const int64_t otherwise = new_label();
  const int64_t end = new_label();
  const size_t frame_before = frame_used_;
  jump_if(Condition::equal, value(node.operands[0]), otherwise);
  frame_used_ = frame_before;
  const bool was_locked = is_surely_locked_;
  const size_t unpaid_before = unpaid_work_;
  statements(node.operands[1]);
  const bool is_locked_if_true = std::exchange(is_surely_locked_, was_locked);
  const size_t unpaid_if_true = std::exchange(unpaid_work_, unpaid_before);
  jump(end);
  label(otherwise);
  statements(node.operands[2]);
  label(end);
  is_surely_locked_ = is_surely_locked_ && is_locked_if_true;
  join_path(unpaid_if_true);
}

void Writer::loop_body(const Node& loop, const Node& body, int64_t end) {
  loops_.push_back({new_label(), end});
  charge(1, loop);
  statements(body);
  label(loops_.back().next);
  loops_.pop_back();
}

void Writer::loop(const Node& node) {
  const int64_t head = new_label();
  const int64_t end = new_label();
  label(head);
  jump_if(Condition::equal, value(node.operands[0]), end);
  const size_t unpaid_at_exit = unpaid_work_;
  loop_body(node, node.operands[1], end);
  statements(node.operands[2]);
  jump(head);
  label(end);
  join_path(unpaid_at_exit);
}

void Writer::each_element(const Node& node) {
  const auto& how = node.get<ir::Loop>();
  const std::vector<Node>& slice = node.operands[2].operands;
  const std::vector<Node>& variables = node.operands[3].operands;
  const Value keys = pack(slice, values(slice, true));
  const Value limit = value(node.operands[1]);
  const Value cursor{Value::Place::of_slot, reserve(STP_CURSOR_BYTES)};
  stp_cursor model{};
  model.wildcards = emit::wildcards(slice);
  model.column = how.column;
  model.descending = how.is_descending;
  model.statistic = static_cast<stp_u8>(how.statistic.value_or(ir::Statistic::count));
  model.millionths = how.millionths;
  call("stp_bpf_start_cursor",
       {cursor, known(tables_.linker().constant(bytes_of(model))), array(node.index()), keys, limit});

  const size_t unpaid_before = unpaid_work_;
  const int64_t head = new_label();
  const int64_t end = new_label();
  label(head);
  const Value found = call_for_number("stp_cursor_next", {context, cursor});
  jump_if(Condition::equal, found, end);
  for (size_t i = 0; i < variables.size(); i++) {
    Value source;
    if (!how.binds_value || i + 1 < variables.size()) {
      source = call_for_number("stp_cursor_key", {cursor, known(static_cast<int64_t>(i))});
    } else {
      source = variables[i].type == Type::string ? call_for_number("stp_bpf_element_string", {found}) : read(found);
    }
    assign(written_variable(variables[i]), source, variables[i].type);
  }
  if (ir::prints_elements(node)) {
    call("stp_print_element", {context, cursor, found});
    fail_if_failed(node);
  }
  loop_body(node, node.operands[0], end);
  jump(head);
  label(end);
  join_path(unpaid_before);
}

void Writer::each_bucket(const Node& node) {
  const Node& source = node.operands[2];
  // It fails if there is no sample.
  call("stp_aggregate_extract", {context, aggregate(source, values(source.operands)), known(STP_MIN)});
  fail_if_failed(source);
  const Value limit = value(node.operands[1]);
  const Value bucket = keep(reg::zero);
  const size_t unpaid_before = unpaid_work_;
  const int64_t head = new_label();
  const int64_t end = new_label();
  label(head);
  for (const Value& bound : {known(node.get<ir::Histogram>().bucket_count()), limit}) {
    fetch(reg::a0, bucket);
    fetch(reg::a1, bound);
    branch(Condition::at_least, reg::a0, reg::a1, end);
  }
  assign(written_variable(node.operands[3]), bucket, Type::number);
  loop_body(node, node.operands[0], end);
  fetch(reg::a0, bucket);
  with_number(Code::add, reg::a0, reg::a0, 1);
  store(reg::stack, bucket.number, reg::a0);
  jump(head);
  label(end);
  join_path(unpaid_before);
}

void Writer::attempt(const Node& node) {
  const Value message = node.operands.size() > 2 ? written_variable(node.operands[2]) : known(0);
  const int64_t caught = new_label();
  const int64_t end = new_label();
  const int64_t outer = std::exchange(on_failure_, caught);
  statements(node.operands[0]);
  on_failure_ = outer;
  const size_t unpaid_without_error = unpaid_work_;
  jump(end);
  catch_error(caught, message, node);
  statements(node.operands[1]);
  label(end);
  join_path(unpaid_without_error);
}

void Writer::erase(const Node& target) {
  if (target.op == Op::element) {
    const Value keys = pack(target.operands, values(target.operands));
    if (const unsigned any = emit::wildcards(target.operands); any != 0) {
      call("stp_slice_erase", {context, array(target.index()), keys, known(any)});
    } else {
      const Value found = look_up("find", target.index(), keys);
      call("stp_map_remove", {array(target.index()), found});
    }
    return;
  }
  const ir::Global* global = target.op == Op::global ? &unit_.program().globals[target.index()] : nullptr;
  const int64_t end = new_label();
  if (global && global->is_per_thread)
    jump_if(Condition::equal, call_for_number("stp_bpf_has_thread_values", {context}), end);
  if (global && !global->keys.empty()) {
    call("stp_map_clear", {array(target.index())});
  } else if (target.type == Type::aggregate) {
    call("stp_aggregate_clear", {variable(target), known(tables_.description(target.index()))});
  } else {
    // A string's first word holds its length and the start of its text.
    assign(variable(target), known(0), Type::number);
  }
  label(end);
}

}  // namespace spile::bpf
