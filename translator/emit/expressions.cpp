#include <fmt/core.h>

#include <utility>

#include "base/text.hpp"
#include "emit/routine_writer.hpp"
#include "ir/build.hpp"
#include "ir/whole_arrays.hpp"

namespace spile::emit {
namespace {

using ir::Node;
using ir::Op;
using ir::Type;

/// A routine's keys and arguments for formats, all told. The compiler need not let them share their places.
constexpr size_t max_packed_on_stack = 24;
constexpr size_t max_temporaries_held = 12;

}  // namespace

RoutineWriter::Value RoutineWriter::number(const std::string& code) {
  const std::string name = unique("t");
  line(fmt::format("stp_s64 {} = {};", name, code));
  if (unit_.is_large(index_)) line(fmt::format("STP_SETTLE({});", name));
  return {name, Value::Kind::stable, true};
}

RoutineWriter::Value RoutineWriter::hold(const Value& value, Type type) {
  if (!value.is_c_temporary || ++temporaries_held_ <= max_temporaries_held) return value;
  const std::string place = frame_variable(c_type(type), sizeof(int64_t));
  line(fmt::format("{} = {};", place, value.code));
  return {place, value.kind};
}

RoutineWriter::Value RoutineWriter::new_string() {
  return {fmt::format("STP_FRAME_STRING({})", reserve(unit_.string_bytes())), Value::Kind::temporary_string};
}

RoutineWriter::Value RoutineWriter::copy(const Value& string) {
  Value result = new_string();
  store(result.code, string, Type::string);
  return result;
}

void RoutineWriter::store(const std::string& place, const Value& value, Type type) {
  line(type == Type::string ? fmt::format("stp_string_copy({}, {});", place, value.code)
                            : fmt::format("{} = {};", place, value.code));
  if (type != Type::string) return;
  owe_for_string(place);
  settle_frame();
}

std::string RoutineWriter::variable(const Node& node) const {
  if (node.op == Op::local) return locals_[node.index()];
  if (is_per_thread(node)) {
    const std::string place = fmt::format("(stp_thread_values(c) + {})", unit_.thread_offset(node.index()));
    if (node.type == Type::number) return "(*(stp_s64 *)" + place + ")";
    return fmt::format("((struct stp_{} *){})", ir::type_name(node.type), place);
  }
  const std::string name = unit_.global_name(node.index());
  return node.type == Type::string ? "STP_STRING(" + name + ")" : name;
}

bool RoutineWriter::is_per_thread(const Node& node) const {
  return node.op == Op::global && unit_.program().globals[node.index()].is_per_thread;
}

std::string RoutineWriter::written_variable(const Node& node) {
  if (is_per_thread(node)) fail_if("!stp_has_thread_values(c) && !stp_claim_thread_values(c)", "", node);
  return variable(node);
}

RoutineWriter::Values RoutineWriter::values(const std::vector<Node>& nodes, bool must_copy, const Node* then) {
  const size_t unchanged_from = first_unchanged_operand(nodes, must_copy, then, unit_.calls());
  Values result;
  for (size_t i = 0; i < nodes.size(); i++) {
    const Value operand = value(nodes[i]);
    const bool may_change = operand.kind == Value::Kind::variable_string && i < unchanged_from;
    result.push_back(may_change ? copy(operand) : hold(operand, nodes[i].type));
  }
  return result;
}

std::string RoutineWriter::pack(const std::vector<Node>& nodes, const Values& values) {
  if (nodes.empty()) return "STP_NULL";
  std::string name = unique("values");
  if (words_packed_on_stack_ + nodes.size() > max_packed_on_stack) {
    name = fmt::format("STP_IN_FRAME(union stp_value, {})", reserve(nodes.size() * sizeof(int64_t)));
  } else {
    words_packed_on_stack_ += nodes.size();
    line(fmt::format("union stp_value {}[{}];", name, nodes.size()));
  }
  for (size_t i = 0; i < nodes.size(); i++) {
    const bool is_string = nodes[i].type == Type::string && nodes[i].op != Op::any_key;
    line(fmt::format("{}[{}].{} = {};", name, i, is_string ? "string" : "number", values[i].code));
    if (is_string) owe_for_string(values[i].code, passes_over_key);
    if (nodes.size() > max_packed_on_stack) settle_frame();
  }
  return name;
}

RoutineWriter::Value RoutineWriter::value(const Node& node) {
  const size_t held_before = temporaries_held_;
  Value result = compute(node);
  temporaries_held_ = held_before;
  finish(node, result);
  return result;
}

RoutineWriter::Value RoutineWriter::compute(const Node& node) {
  const std::vector<Node>& parts = node.operands;
  switch (node.op) {
    case Op::number: return {c_number(node.number)};
    case Op::string: return {ir::is_table(node) ? unit_.whole_literal(node.text()) : unit_.literal(node.text())};
    case Op::local:
    case Op::global:
      return node.type == Type::string ? Value{variable(node), Value::Kind::variable_string} : number(variable(node));
    case Op::element: return element(node);
    case Op::contains: {
      if (ir::counts_elements(node)) return number(fmt::format("stp_map_size({})", unit_.global_name(node.index())));
      const std::string keys = pack(parts, values(parts));
      if (wildcards(parts) == 0) return number(find(node.index(), keys) + " != STP_NULL");
      return number(
          fmt::format("stp_slice_exists(c, {}, {}, {})", unit_.global_name(node.index()), keys, wildcards(parts)));
    }
    case Op::unary: {
      const auto op = static_cast<UnaryOperator>(node.number);
      Value operand = value(parts[0]);
      if (op == UnaryOperator::plus) return operand;
      return number(op == UnaryOperator::negate ? "STP_WRAP(0, -, " + operand.code + ")"
                                                : std::string(spelling(op)) + operand.code);
    }
    case Op::binary: return binary(node);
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
      const Value subject = value(parts[0]);
      return number(fmt::format("stp_regex_match(c, {}, {})", unit_.regex(node.get<ir::Regex>()), subject.code));
    }
    case Op::call:
    case Op::native:
    case Op::primitive: return call(node);
    case Op::anchor: return number("stp_anchor_address(c, " + unit_.anchor(node.get<ir::Anchor>()) + ")");
    case Op::any_key: return {"0"};
    default: return {node.type == Type::string ? unit_.literal("") : "0"};  // What --skip-badvars let through.
  }
}

std::string RoutineWriter::find(size_t array, const std::string& keys) {
  if (unit_.plan().facts(array).slot) return fmt::format("stp_striped_find({}, {})", unit_.description(array), keys);
  return fmt::format("{}_find({}, {})", is_frequent() ? unit_.lookup(array) : "stp_map", unit_.global_name(array),
                     keys);
}

std::string RoutineWriter::insert(size_t array, const std::string& keys) {
  if (unit_.plan().facts(array).slot)
    return fmt::format("stp_striped_insert(c, {}, {})", unit_.description(array), keys);
  return fmt::format("{}_insert{}(c, {}, {})", is_frequent() ? unit_.lookup(array) : "stp_map",
                     adds_to_tally(array) ? "_together" : "", unit_.global_name(array), keys);
}

std::string RoutineWriter::remove(size_t array, const std::string& keys) {
  if (unit_.plan().facts(array).slot) return fmt::format("stp_striped_remove({}, {});", unit_.description(array), keys);
  return fmt::format("stp_map_remove({}, {});", unit_.global_name(array), find(array, keys));
}

RoutineWriter::Value RoutineWriter::element(const Node& node) {
  const std::string keys = pack(node.operands, values(node.operands));
  const std::string found = unique("found");
  if (node.type != Type::string) {
    line(fmt::format("const stp_s64 *{} = {};", found, find(node.index(), keys)));
    return number(fmt::format("{0} ? *{0} : 0", found));
  }
  line(fmt::format("const struct stp_string *{} = stp_element_string({});", found, find(node.index(), keys)));
  // Storing into a % array can recycle the very element that this points into.
  return unit_.program().globals[node.index()].wraps ? copy({found}) : Value{found, Value::Kind::variable_string, true};
}

void RoutineWriter::check_divisor(const Node& node, const std::string& divisor) {
  const bool is_safe = node.operands[1].op == Op::number && node.operands[1].number != 0;
  if (is_division(node.binary_operator()) && !is_safe) fail_if(divisor + " == 0", "stp_fail_division(c); ", node);
}

std::string RoutineWriter::arithmetic(const Node& node, const std::string& left, const std::string& right) {
  const BinaryOperator op = node.binary_operator();
  switch (op) {
    case BinaryOperator::divide: return fmt::format("stp_divide({}, {})", left, right);
    case BinaryOperator::remainder: return fmt::format("stp_remainder({}, {})", left, right);
    case BinaryOperator::shift_left: return fmt::format("STP_WRAP({}, <<, {} & 63)", left, right);
    case BinaryOperator::shift_right_unsigned: return fmt::format("STP_WRAP({}, >>, {} & 63)", left, right);
    case BinaryOperator::shift_right: return fmt::format("{} >> ({} & 63)", left, right);
    case BinaryOperator::add:
    case BinaryOperator::subtract:
    case BinaryOperator::multiply: return fmt::format("STP_WRAP({}, {}, {})", left, spelling(op), right);
    default: return fmt::format("{} {} {}", left, spelling(op), right);
  }
}

RoutineWriter::Value RoutineWriter::binary(const Node& node) {
  const BinaryOperator op = node.binary_operator();
  if (is_short_circuit(op)) {
    Value result = number(value(node.operands[0]).code + " != 0");
    const size_t unpaid_before = unpaid_work_;
    open(fmt::format("if ({}{})", op == BinaryOperator::logical_or ? "!" : "", result.code));
    line(fmt::format("{} = {} != 0;", result.code, value(node.operands[1]).code));
    close();
    join_path(unpaid_before);
    return result;
  }
  if (op == BinaryOperator::concatenate) {
    Value result = value(node.operands[0]);
    if (result.kind != Value::Kind::temporary_string) result = copy(result);
    const size_t frame_before = frame_used_;
    line(fmt::format("stp_string_append({}, {});", result.code, value(node.operands[1]).code));
    frame_used_ = frame_before;
    owe_for_string(result.code);
    settle_frame();
    return result;
  }
  const Values sides = values(node.operands);
  const std::string& left = sides[0].code;
  const std::string& right = sides[1].code;
  if (node.operands[0].type != Type::string) {
    check_divisor(node, right);
    return number(arithmetic(node, left, right));
  }
  owe_for_string(left);
  if (op == BinaryOperator::equal || op == BinaryOperator::not_equal) {
    return number(fmt::format("{}stp_string_equal({}, {})", op == BinaryOperator::equal ? "" : "!", left, right));
  }
  return number(fmt::format("stp_string_compare({}, {}) {} 0", left, right, spelling(op)));
}

RoutineWriter::Value RoutineWriter::choice(const Node& node) {
  const Value condition = value(node.operands[0]);
  Value result = node.type == Type::string ? new_string() : number("0");
  const size_t frame_before = frame_used_;
  const size_t unpaid_before = unpaid_work_;
  for (const size_t arm : {1, 2}) {
    const size_t unpaid_in_other_arm = std::exchange(unpaid_work_, unpaid_before);
    open(arm == 1 ? "if (" + condition.code + ")" : "else");
    store(result.code, value(node.operands[arm]), node.type);
    close();
    frame_used_ = frame_before;
    if (arm == 2) join_path(unpaid_in_other_arm);
  }
  return result;
}

RoutineWriter::Value RoutineWriter::or_else(const Node& node) {
  Value result = node.type == Type::string ? new_string() : number("0");
  const size_t frame_before = frame_used_;
  const std::string caught = unique("caught");
  const std::string outer = std::exchange(on_failure_, caught);
  open();
  store(result.code, value(node.operands[0]), node.type);
  close();
  on_failure_ = outer;
  const size_t unpaid_without_error = unpaid_work_;
  open("if (0)");
  catch_error(caught, "STP_NULL", node);
  store(result.code, value(node.operands[1]), node.type);
  close();
  join_path(unpaid_without_error);
  frame_used_ = frame_before;
  return result;
}

void RoutineWriter::add_sample(const Node& target, const std::string& aggregate, const std::string& sample) {
  const std::string arguments =
      fmt::format("{}, &globals[{}], {}", aggregate, unit_.global_position(target.index()), sample);
  if (unit_.plan().facts(target.index()).tracks_percentiles)
    fail_if(fmt::format("!stp_count_for_percentiles(c, {})", arguments), "", target);
  line(fmt::format("{}({});", is_frequent() ? "stp_add_sample" : "stp_aggregate_add", arguments));
}

void RoutineWriter::add_to_tally(const Node& node, const std::string& element, const std::string& amount) {
  const Node& target = node.operands[0];
  const std::string global = unit_.description(target.index());
  const bool is_element = target.op == Op::element;
  if (node.op == Op::sample && is_element) {
    if (unit_.plan().facts(target.index()).tracks_percentiles)
      fail_if(fmt::format("!stp_tally_for_percentiles(c, {}, {}, {})", element, global, amount), "", target);
    line(fmt::format("stp_tally_sample(c, {}, {}, {});", element, global, amount));
  } else if (node.op == Op::sample) {
    add_sample(target, fmt::format("STP_SHARE(c, struct stp_aggregate, {})", global), amount);
  } else if (is_element) {
    line(fmt::format("stp_tally_number(c, {}, {}, {});", element, global, arithmetic(node, "0", amount)));
  } else {
    const std::string share = fmt::format("*STP_SHARE(c, stp_s64, {})", global);
    store(share, {arithmetic(node, share, amount)}, Type::number);
  }
}

RoutineWriter::Value RoutineWriter::assign_string_element(const Node& node, const std::string& element,
                                                          const Value& given) {
  const Node& target = node.operands[0];
  const std::string stored = unique("found");
  line(fmt::format("const struct stp_string *{} = stp_map_{}_string(c, {}, {}, {});", stored,
                   node.op == Op::assign ? "set" : "append", unit_.global_name(target.index()), element, given.code));
  fail_if("!" + stored, "", target);
  owe_for_string(stored);
  settle_frame();
  const bool may_be_recycled = unit_.program().globals[target.index()].wraps;
  return may_be_recycled ? copy({stored}) : Value{stored, Value::Kind::variable_string, true};
}

RoutineWriter::Value RoutineWriter::assignment(const Node& node) {
  const Node& target = node.operands[0];
  const Values keys = values(target.operands, false, &node.operands[1]);
  Value given = value(node.operands[1]);
  if (node.op == Op::update) check_divisor(node, given.code);

  std::string place = written_variable(target);
  if (target.op == Op::element) {
    const std::string packed = pack(target.operands, keys);
    place = unique("found");
    line(fmt::format("void *{} = {};", place, insert(target.index(), packed)));
    line(fmt::format("if (stp_unlikely(!{})) {{ {} }}", place, failure(target)));
  }
  if (target.op != Op::local && adds_to_tally(target.index())) {
    add_to_tally(node, place, given.code);
    return given;  // Nothing uses it.
  }
  if (target.op == Op::element && target.type == Type::number) place = "*(stp_s64 *)" + place;

  if (node.op == Op::sample) {
    add_sample(target, place, given.code);
    return given;
  }
  if (target.type == Type::string && target.op == Op::element) return assign_string_element(node, place, given);
  if (target.type == Type::string) {
    line(fmt::format("stp_string_{}({}, {});", node.op == Op::assign ? "copy" : "append", place, given.code));
    owe_for_string(place);
    settle_frame();
    return {place, Value::Kind::variable_string};
  }
  if (node.op == Op::assign) {
    store(place, given, Type::number);
    return given;
  }
  const Value before = number(place);
  const Value after = number(arithmetic(node, before.code, given.code));
  store(place, after, Type::number);
  return node.op == Op::post_step ? before : after;
}

std::string RoutineWriter::aggregate(const Node& node) {
  return aggregate(node, values(node.operands));
}

std::string RoutineWriter::aggregate(const Node& node, const Values& key_values) {
  if (node.op == Op::global) return variable(node);
  const std::string keys = pack(node.operands, key_values);
  std::string found = unique("found");
  line(fmt::format("const struct stp_aggregate *{} = {};", found, find(node.index(), keys)));
  return found;
}

RoutineWriter::Value RoutineWriter::read_aggregate(const Node& node) {
  const Node& source = node.operands[0];
  // A bucket's or a percentile's number comes before the search, since working it out may change the array.
  std::vector<Node> operands = source.operands;
  if (node.operands.size() > 1) operands.push_back(node.operands[1]);
  const Values operand_values = values(operands);
  const std::string samples = aggregate(source, operand_values);
  Value result;
  if (node.op == Op::statistic && static_cast<ir::Statistic>(node.number) == ir::Statistic::percentile) {
    result = number(fmt::format("stp_aggregate_percentile(c, {}, &globals[{}], {})", samples,
                                unit_.global_position(source.index()), operand_values.back().code));
  } else if (node.op == Op::statistic) {
    result = number(
        fmt::format("stp_aggregate_extract(c, {}, {})", samples, c_statistic(static_cast<ir::Statistic>(node.number))));
  } else if (node.op == Op::bucket) {
    result =
        number(fmt::format("stp_histogram_bucket(c, {}, {}, {})", samples,
                           unit_.histogram(source.index(), node.get<ir::Histogram>()), operand_values.back().code));
  } else {
    result = node.number != 0 ? new_string() : Value{"STP_NULL"};
    line(fmt::format("stp_histogram_print(c, {}, {}, {});", result.code, samples,
                     unit_.histogram(source.index(), node.get<ir::Histogram>())));
  }
  return result;
}

RoutineWriter::Value RoutineWriter::metric(const Node& node) {
  const Node& source = node.operands[0];
  const bool is_survey = static_cast<ir::MetricStep>(node.number) == ir::MetricStep::survey;
  if (source.type == Type::aggregate) {
    const ir::Histogram& shape = unit_.plan().facts(source.index()).histograms.front();
    const std::string samples = aggregate(source);
    line(fmt::format("stp_metric_{}(c, {}, {});", is_survey ? "survey" : "histogram", samples,
                     unit_.histogram(source.index(), shape)));
  } else if (!is_survey) {
    line(fmt::format("stp_metric_{}(c, {});", source.type == Type::string ? "text" : "number", value(source).code));
  }
  return {source.type == Type::aggregate ? "1" : "0"};
}

RoutineWriter::Value RoutineWriter::invoke(const std::string& function, Type result, std::vector<std::string> leading,
                                           const Values& arguments, const Value& buffer) {
  if (result == Type::string) leading.push_back(buffer.code);
  for (const Value& argument : arguments) leading.push_back(argument.code);
  const std::string code = fmt::format("{}({})", function, join(leading, ", "));
  if (result == Type::number) return number(code);
  line(code + ";");
  settle_frame();
  return buffer;
}

RoutineWriter::Value RoutineWriter::call_routine(size_t callee, const Values& arguments, const Value& buffer) {
  const ir::Routine& function = unit_.program().routines[callee];
  needs_.frame_bytes = std::max(needs_.frame_bytes, frame_used_ + callees_[callee].frame_bytes);
  Values in_c;
  for (size_t i = 0; i < arguments.size(); i++) {
    if (i < max_c_parameters) {
      in_c.push_back(arguments[i]);
      continue;
    }
    line(fmt::format("*STP_IN_FRAME({}, {}) = {};", trim(c_type(function.locals[i].type)),
                     frame_used_ + (i - max_c_parameters) * sizeof(int64_t), arguments[i].code));
    settle_frame();
  }
  return invoke(unit_.function_name(callee), function.result, {"c", fmt::format("frame + {}", frame_used_)}, in_c,
                buffer);
}

RoutineWriter::Value RoutineWriter::call(const Node& node) {
  const Value buffer = node.type == Type::string ? new_string() : Value{"0"};
  const size_t frame_before = frame_used_;
  Value result;
  if (node.op == Op::native) unit_.declare(node.get<ir::Native>());
  if (node.op != Op::call) {
    result = invoke(c_symbol(node), node.type, {"c"}, values(node.operands), buffer);
  } else {
    const size_t callee = node.index();
    result = call_routine(callee, values(node.operands, unit_.calls().summary(callee).writes_globals), buffer);
  }
  frame_used_ = frame_before;
  return result;
}

}  // namespace spile::emit
