// The frame around a routine's statements: its variables, its locks, its calls and its ways out.
#include "bpf/writer.hpp"

#include <algorithm>
#include <utility>

#include "bpf/abi.hpp"
#include "emit/costs.hpp"
#include "emit/routine_facts.hpp"

namespace spile::bpf {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;
using Kind = ir::Routine::Kind;

constexpr size_t word = sizeof(int64_t);
constexpr size_t stack_alignment = 16;

}  // namespace

Writer::Writer(Tables& tables, size_t routine, const std::vector<Callee>& callees, portable::Function& function)
    : Assembler(function),
      tables_(tables),
      unit_(tables.unit()),
      plan_(unit_.plan()),
      index_(routine),
      routine_(unit_.program().routines[routine]),
      callees_(callees),
      function_(function),
      out_(new_label()),
      on_failure_(out_) {}

int64_t Writer::reserve(size_t bytes) {
  frame_used_ += bytes;
  frame_bytes_ = std::max(frame_bytes_, (frame_used_ + stack_alignment - 1) / stack_alignment * stack_alignment);
  return static_cast<int64_t>(frame_used_ - bytes);
}

Value Writer::new_string() {
  return {Value::Place::of_slot, reserve(unit_.string_bytes()), Value::Kind::temporary_string};
}

void Writer::fetch(Register to, const Value& value) {
  switch (value.place) {
    case Value::Place::constant: constant(to, value.number); break;
    case Value::Place::of_slot: with_number(Code::add, to, reg::stack, value.number); break;
    case Value::Place::in_context: unary(Code::move, to, reg::context); break;
    case Value::Place::in_slot: {
      const portable::Instruction last = function_.code.back();
      const bool is_at_hand =
          last.op == Code::store && last.a == reg::stack && last.number == value.number && last.size == word;
      if (!is_at_hand) load(to, reg::stack, value.number);
      if (is_at_hand && last.b != to) unary(Code::move, to, last.b);
    }
  }
}

Value Writer::keep(Register from) {
  const Value slot = new_slot();
  store(reg::stack, slot.number, from);
  return slot;
}

void Writer::call(int64_t function, const Values& arguments) {
  for (size_t i = reg::argument_count; i < arguments.size(); i++) {
    fetch(reg::a0, arguments[i]);
    store(reg::stack, static_cast<int64_t>((i - reg::argument_count) * word), reg::a0);
  }
  for (size_t i = 0; i < std::min<size_t>(arguments.size(), reg::argument_count); i++) fetch(reg::a0 + i, arguments[i]);
  put({.op = Code::call, .target = function});
}

void Writer::call(const std::string& symbol, const Values& arguments) {
  call(tables_.linker().link(symbol), arguments);
}

Value Writer::call_for_number(const std::string& symbol, const Values& arguments) {
  call(symbol, arguments);
  return keep();
}

void Writer::jump_if(Condition condition, const Value& value, int64_t label) {
  fetch(reg::a0, value);
  branch(condition, reg::a0, reg::zero, label);
}

int64_t Writer::failure(const Node& node, const char* raise) {
  if (!node.where && !raise) return on_failure_;
  const int64_t place = node.where ? tables_.text(emit::place_of_error(node)) : 0;
  const bool is_users = node.where && node.where.in_user_code();
  if (!failures_.empty() && !raise) {
    const Failure& last = failures_.back();
    if (!last.raise && last.handler == on_failure_ && last.place == place && last.is_users == is_users)
      return last.label;
  }
  return failures_.emplace_back(Failure{new_label(), on_failure_, place, is_users, raise}).label;
}

void Writer::fail_unless(Register success, const Node& node) {
  branch(Condition::equal, success, reg::zero, failure(node));
}

void Writer::fail_if_failed(const Node& node) {
  load(reg::a1, reg::context, offsetof(stp_context, last_error));
  branch(Condition::unequal, reg::a1, reg::zero, failure(node));
}

void Writer::open_frame(const Node& body) {
  // A call has a context and a result besides its operands.
  size_t most_arguments = routine_.parameter_count + 2;
  ir::walk(body, [&](const Node& node) {
    if (node.op == Op::call || node.op == Op::native || node.op == Op::primitive)
      most_arguments = std::max(most_arguments, node.operands.size() + 2);
  });
  reserve((std::max<size_t>(most_arguments, reg::argument_count) - reg::argument_count) * word);
  with_number(Code::add, reg::stack, reg::stack, 0);
  link_slot_ = keep(reg::link).number;
}

void Writer::close_frame() {
  load(reg::link, reg::stack, link_slot_);
  with_number(Code::add, reg::stack, reg::stack, static_cast<int64_t>(frame_bytes_));
  put({.op = Code::leave});
  function_.code.front().number = -static_cast<int64_t>(frame_bytes_);
  for (const size_t index : past_frame_) function_.code[index].number += static_cast<int64_t>(frame_bytes_);

  std::map<std::pair<int64_t, bool>, int64_t> placers;
  for (const Failure& failure : failures_) {
    label(failure.label);
    if (failure.raise) call(failure.raise, {context});
    if (failure.place == 0) {
      jump(failure.handler);
      continue;
    }
    constant(reg::a1, failure.place);
    const auto [placer, is_new] = placers.try_emplace({failure.handler, failure.is_users}, 0);
    if (is_new) placer->second = new_label();
    jump(placer->second);
  }
  for (const auto& [way, placer] : placers) {
    label(placer);
    constant(reg::a2, way.second ? 1 : 0);
    call("stp_place_error", {context});
    jump(way.first);
  }
}

void Writer::declare_locals(const Node& body) {
  std::vector<bool> is_used(routine_.locals.size());
  std::vector<bool> is_written(routine_.locals.size());
  ir::for_each_access(body, [&](const ir::Access& access) {
    if (access.is_global) return;
    is_used[access.index] = true;
    if (access.writes) is_written[access.index] = true;
  });
  locals_.resize(routine_.locals.size());
  for (size_t i = 0; i < routine_.locals.size(); i++) {
    const bool is_parameter = i < routine_.parameter_count;
    const bool is_string = routine_.locals[i].type == Type::string;
    if (is_parameter ? !(is_string && is_written[i]) : !is_used[i]) continue;
    const Value argument =
        std::exchange(locals_[i], is_string ? new_string() : Value{Value::Place::of_slot, reserve(word)});
    if (is_parameter) assign(locals_[i], argument, Type::string);
    if (!is_parameter) store(reg::stack, locals_[i].number, reg::zero);
    owe(is_string ? emit::cost_of_string_local : emit::cost_of_local);
  }
}

void Writer::transfer_saved_locals(bool is_at_entry) {
  for (const size_t index : emit::saved_locals(routine_)) {
    const size_t frame_before = frame_used_;
    load(reg::a0, reg::context, offsetof(stp_context, entry_data));
    with_number(Code::add, reg::a0, reg::a0, static_cast<int64_t>(entry_bytes_));
    const Value saved = keep();
    const Value& local = locals_[index];
    if (routine_.locals[index].type == Type::string) {
      call(is_at_entry ? "stp_keep_string" : "stp_take_kept_string", {saved, local});
      owe_for_string(local);
      entry_bytes_ += unit_.kept_string_bytes();
    } else {
      assign(is_at_entry ? saved : local, read(is_at_entry ? local : saved), Type::number);
      entry_bytes_ += word;
    }
    frame_used_ = frame_before;
  }
}

/// Locks are taken as late as possible, so that a hit which a handler turns away takes none.
void Writer::lock_before(const Node& node) {
  if (lock_arguments_.empty() || is_surely_locked_ || plan_.locks_for(node).empty()) return;
  const int64_t locked = new_label();
  jump_if(Condition::unequal, is_locked_, locked);
  call(gathers_ ? "stp_bpf_lock_and_gather" : "stp_bpf_lock", lock_arguments_);
  branch(Condition::equal, reg::a0, reg::zero, out_);
  store(reg::stack, is_locked_.number, reg::a0);
  label(locked);
  is_surely_locked_ = true;
}

void Writer::write_handler(bool is_at_entry) {
  const Node& body = is_at_entry ? routine_.entry_body : routine_.body;
  open_frame(body);
  if (const plan::Locks locks = routine_.kind == Kind::handler ? plan_.locks_for(body) : plan::Locks();
      !locks.empty()) {
    gathers_ = locks.uses_tally_locks && !is_frequent();
    const auto [uses, count] = tables_.lock_uses(locks, locks.uses_tally_locks && !gathers_);
    lock_arguments_ = {context, known(uses), known(count)};
    is_locked_ = keep(reg::zero);
  }
  declare_locals(body);
  if (!is_at_entry) transfer_saved_locals(false);
  statements(body);
  label(out_);
  // Even after an error: the return may still come, and must not find garbage.
  if (is_at_entry) transfer_saved_locals(true);
  if (!lock_arguments_.empty()) {
    const int64_t unlocked = new_label();
    jump_if(Condition::equal, is_locked_, unlocked);
    if ((plan_.calls().summary(index_).effects & ir::acts) != 0) call("stp_flush", {context});
    if (gathers_) call("stp_finish_gathering", {});
    call("stp_bpf_unlock", lock_arguments_);
    label(unlocked);
  }
  close_frame();
}

/// Its arguments are the string that is to take its result, if it gives one, and then its parameters.
void Writer::write_function() {
  open_frame(routine_.body);
  const bool gives_string = routine_.result == Type::string;
  for (size_t i = 0; i < routine_.parameter_count + (gives_string ? 1 : 0); i++) {
    if (i >= reg::argument_count) {
      past_frame_.push_back(function_.code.size());
      load(reg::a0, reg::stack, static_cast<int64_t>((i - reg::argument_count) * word));
    }
    locals_.push_back(keep(i < reg::argument_count ? reg::a0 + i : reg::a0));
  }
  result_ = gives_string ? locals_.front() : keep(reg::zero);
  if (gives_string) {
    locals_.erase(locals_.begin());
    assign(result_, known(0), Type::number);
  }
  const Values arguments = locals_;
  for (size_t i = 0; i < locals_.size(); i++) {
    if (routine_.locals[i].type != Type::string) locals_[i].place = Value::Place::of_slot;
  }

  const bool counts_nesting = plan_.counts_nesting(index_);
  const int64_t end = new_label();
  if (counts_nesting) {
    call("stp_enter_call", {context});
    branch(Condition::equal, reg::a0, reg::zero, end);
  }
  declare_locals(routine_.body);
  pay_if_due(routine_.body);
  if (plan_.calls().is_recursive(index_) && !routine_.where.in_user_code()) charge(1, routine_.body);
  if (routine_.kind == Kind::overload_set) write_overload_set(arguments);
  statements(routine_.body);
  label(out_);
  if (counts_nesting) call("stp_bpf_leave_call", {context});
  label(end);
  if (routine_.result == Type::number) fetch(reg::a0, result_);
  close_frame();
}

void Writer::write_overload_set(Values arguments) {
  const size_t parameter_count = arguments.size();
  if (routine_.result == Type::string) arguments.insert(arguments.begin(), result_);
  for (const size_t overload : routine_.overloads) {
    call(callees_[overload].function, arguments);
    callees_stack_ = std::max(callees_stack_, callees_[overload].stack_bytes);
    if (routine_.result == Type::number) store(reg::stack, result_.number, reg::a0);
    owe(callees_[overload].unpaid_work + parameter_count + 1);
    most_unpaid_ = std::max(most_unpaid_, unpaid_work_);
    call("stp_bpf_was_declined", {context});
    branch(Condition::equal, reg::a0, reg::zero, out_);
    pay_if_due(routine_.body);
  }
  call("stp_fail_overloads", {context, known(tables_.text(routine_.name))});
}

}  // namespace spile::bpf
