#include <utility>

#include "bpf/writer.hpp"
#include "emit/c_text.hpp"
#include "emit/routine_facts.hpp"
#include "ir/build.hpp"

namespace spile::bpf {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;
using Code = portable::Op;

struct Operation {
  Code code;
  Condition condition = Condition::equal;
  bool swaps = false;
};

Operation operation_for(BinaryOperator op) {
  switch (op) {
    case BinaryOperator::add: return {Code::add};
    case BinaryOperator::subtract: return {Code::subtract};
    case BinaryOperator::multiply: return {Code::multiply};
    case BinaryOperator::divide: return {Code::divide};
    case BinaryOperator::remainder: return {Code::remainder};
    case BinaryOperator::bit_and: return {Code::bit_and};
    case BinaryOperator::bit_or: return {Code::bit_or};
    case BinaryOperator::bit_xor: return {Code::bit_xor};
    case BinaryOperator::shift_left: return {Code::shift_left};
    case BinaryOperator::shift_right: return {Code::shift_right_signed};
    case BinaryOperator::shift_right_unsigned: return {Code::shift_right};
    case BinaryOperator::not_equal: return {Code::set_if, Condition::unequal};
    case BinaryOperator::less: return {Code::set_if, Condition::less};
    case BinaryOperator::greater: return {Code::set_if, Condition::less, true};
    case BinaryOperator::less_equal: return {Code::set_if, Condition::at_least, true};
    case BinaryOperator::greater_equal: return {Code::set_if, Condition::at_least};
    default: return {Code::set_if, Condition::equal};
  }
}

}  // namespace

Value Writer::value(const Node& node) {
  const Value result = compute(node);
  finish(node, result);
  return result;
}

Writer::Values Writer::values(const std::vector<Node>& nodes, bool must_copy, const Node* then) {
  const size_t unchanged_from = emit::first_unchanged_operand(nodes, must_copy, then, plan_.calls());
  Values result;
  for (size_t i = 0; i < nodes.size(); i++) {
    const Value operand = value(nodes[i]);
    result.push_back(operand.kind == Value::Kind::variable_string && i < unchanged_from ? copy(operand) : operand);
  }
  return result;
}

Value Writer::compute(const Node& node) {
  switch (node.op) {
    case Op::number: return known(node.number);
    case Op::string: return known(tables_.literal(ir::is_table(node) ? node.text() : unit_.cut_to_limit(node.text())));
    case Op::local:
    case Op::global: return node.type == Type::string ? variable(node) : read(variable(node));
    case Op::element: return element(node);
    case Op::contains: return contains(node);
    case Op::unary: return unary_operation(node);
    case Op::binary: return binary_operation(node);
    case Op::select: return choice(node);
    case Op::or_else: return or_else(node);
    case Op::assign:
    case Op::update:
    case Op::post_step:
    case Op::sample: return assignment(node);
    case Op::statistic:
    case Op::bucket:
    case Op::histogram: return read_aggregate(node);
    case Op::metric: return metric(node);
    case Op::format: return format(node);
    case Op::match: {
      const Value subject = value(node.operands[0]);
      return call_for_number("stp_regex_match", {context, known(tables_.regex(node.get<ir::Regex>())), subject});
    }
    case Op::call:
    case Op::native:
    case Op::primitive: return invocation(node);
    case Op::anchor:
      return call_for_number("stp_anchor_address", {context, known(tables_.anchor(node.get<ir::Anchor>()))});
    // The * of a slice, or what --skip-badvars let through.
    default: return known(node.type == Type::string && node.op != Op::any_key ? tables_.literal("") : 0);
  }
}

Value Writer::unary_operation(const Node& node) {
  const Value operand = value(node.operands[0]);
  switch (static_cast<UnaryOperator>(node.number)) {
    case UnaryOperator::plus: return operand;
    case UnaryOperator::negate: return arithmetic(BinaryOperator::subtract, known(0), operand);
    case UnaryOperator::logical_not: return arithmetic(BinaryOperator::equal, operand, known(0));
    default: return arithmetic(BinaryOperator::bit_xor, operand, known(-1));
  }
}

void Writer::check_divisor(const Node& node, const Value& divisor) {
  const bool is_safe = node.operands[1].op == Op::number && node.operands[1].number != 0;
  if (is_division(node.binary_operator()) && !is_safe)
    jump_if(Condition::equal, divisor, failure(node, "stp_fail_division"));
}

Value Writer::arithmetic(BinaryOperator op, const Value& left, const Value& right) {
  const Operation operation = operation_for(op);
  const Value& second = operation.swaps ? left : right;
  const bool is_immediate = second.place == Value::Place::constant && !is_division(op);
  if (!is_immediate) fetch(reg::a1, second);
  fetch(reg::a0, operation.swaps ? right : left);
  if (is_division(op)) {
    divide_signed(operation.code, reg::a0, reg::a0, reg::a1);
  } else {
    put({.op = operation.code,
         .d = reg::a0,
         .a = reg::a0,
         .b = is_immediate ? reg::immediate : reg::a1,
         .condition = operation.condition,
         .number = is_immediate ? second.number : 0});
  }
  return keep();
}

Value Writer::short_circuit(const Node& node) {
  const Value result = arithmetic(BinaryOperator::not_equal, value(node.operands[0]), known(0));
  const size_t unpaid_before = unpaid_work_;
  const int64_t end = new_label();
  jump_if(node.binary_operator() == BinaryOperator::logical_or ? Condition::unequal : Condition::equal, result, end);
  fetch(reg::a0, arithmetic(BinaryOperator::not_equal, value(node.operands[1]), known(0)));
  store(reg::stack, result.number, reg::a0);
  label(end);
  join_path(unpaid_before);
  return result;
}

Value Writer::binary_operation(const Node& node) {
  const BinaryOperator op = node.binary_operator();
  if (is_short_circuit(op)) return short_circuit(node);
  if (op == BinaryOperator::concatenate) {
    Value result = value(node.operands[0]);
    if (result.kind != Value::Kind::temporary_string) result = copy(result);
    const size_t frame_before = frame_used_;
    call("stp_string_append", {result, value(node.operands[1])});
    frame_used_ = frame_before;
    owe_for_string(result);
    return result;
  }
  const Values sides = values(node.operands);
  if (node.operands[0].type != Type::string) {
    check_divisor(node, sides[1]);
    return arithmetic(op, sides[0], sides[1]);
  }
  owe_for_string(sides[0]);
  if (op == BinaryOperator::equal || op == BinaryOperator::not_equal)
    return arithmetic(op, call_for_number("stp_string_equal", sides), known(1));
  return arithmetic(op, call_for_number("stp_string_compare", sides), known(0));
}

Value Writer::new_result(Type type) {
  return type == Type::string ? new_string() : new_slot();
}

void Writer::set_result(const Value& result, const Node& from) {
  const size_t frame_before = frame_used_;
  const Value given = value(from);
  assign(from.type == Type::string ? result : Value{Value::Place::of_slot, result.number}, given, from.type);
  frame_used_ = frame_before;
}

Value Writer::choice(const Node& node) {
  const Value result = new_result(node.type);
  const int64_t otherwise = new_label();
  const int64_t end = new_label();
  jump_if(Condition::equal, value(node.operands[0]), otherwise);
  const size_t unpaid_before = unpaid_work_;
  set_result(result, node.operands[1]);
  const size_t unpaid_if_true = std::exchange(unpaid_work_, unpaid_before);
  jump(end);
  label(otherwise);
  set_result(result, node.operands[2]);
  label(end);
  join_path(unpaid_if_true);
  return result;
}

Value Writer::or_else(const Node& node) {
  const Value result = new_result(node.type);
  const int64_t caught = new_label();
  const int64_t end = new_label();
  const int64_t outer = std::exchange(on_failure_, caught);
  set_result(result, node.operands[0]);
  on_failure_ = outer;
  const size_t unpaid_without_error = unpaid_work_;
  jump(end);
  catch_error(caught, known(0), node);
  set_result(result, node.operands[1]);
  label(end);
  join_path(unpaid_without_error);
  return result;
}

Value Writer::format(const Node& node) {
  const std::vector<ir::FormatPiece> pieces = emit::typed_pieces(node);
  const Value result = node.number != 0 ? new_string() : known(0);
  const size_t frame_before = frame_used_;
  const Value arguments = pack(node.operands, values(node.operands));
  call("stp_format",
       {context, result, known(tables_.format(pieces)), known(static_cast<int64_t>(pieces.size())), arguments});
  frame_used_ = frame_before;
  return result;
}

Value Writer::metric(const Node& node) {
  const Node& source = node.operands[0];
  const bool is_survey = static_cast<ir::MetricStep>(node.number) == ir::MetricStep::survey;
  if (source.type == Type::aggregate) {
    const int64_t shape = tables_.histogram(source.index(), plan_.facts(source.index()).histograms.front());
    call(is_survey ? "stp_metric_survey" : "stp_metric_histogram",
         {context, aggregate(source, values(source.operands)), known(shape)});
  } else if (!is_survey) {
    call(source.type == Type::string ? "stp_metric_text" : "stp_metric_number", {context, value(source)});
  }
  return known(source.type == Type::aggregate ? 1 : 0);
}

Value Writer::invocation(const Node& node) {
  const Value buffer = node.type == Type::string ? new_string() : known(0);
  const size_t frame_before = frame_used_;
  const bool is_script = node.op == Op::call;
  Values arguments = values(node.operands, is_script && plan_.calls().summary(node.index()).writes_globals);
  if (node.type == Type::string) arguments.insert(arguments.begin(), buffer);
  if (is_script) {
    call(callees_[node.index()].function, arguments);
    callees_stack_ = std::max(callees_stack_, callees_[node.index()].stack_bytes);
  } else {
    arguments.insert(arguments.begin(), context);
    call(symbol_for(node, tables_.linker().runtime()), arguments);
  }
  frame_used_ = frame_before;
  return node.type == Type::number ? keep() : buffer;
}

std::string symbol_for(const Node& operation, const RuntimeObjects& runtime) {
  const std::string usual = emit::c_symbol(operation);
  return operation.op == Op::native || runtime.find(usual) ? usual : "stp_bpf_" + ir::operation_of(operation)->name;
}

}  // namespace spile::bpf
