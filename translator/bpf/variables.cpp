// Reading and changing locals, globals, elements and aggregates.
#include <fmt/core.h>

#include "bpf/abi.hpp"
#include "bpf/writer.hpp"
#include "emit/costs.hpp"
#include "emit/routine_facts.hpp"
#include "ir/whole_arrays.hpp"

namespace spile::bpf {

using ir::Node;
using ir::Op;
using ir::Type;

bool Writer::adds_to_tally(size_t global) const {
  return plan_.facts(global).is_tally && is_frequent();
}

Value Writer::variable(const Node& node) {
  Value address = node.op == Op::local ? locals_[node.index()] : known(tables_.storage(node.index()));
  if (node.op == Op::global && unit_.program().globals[node.index()].is_per_thread) {
    call("stp_bpf_thread_values", {context});
    with_number(Code::add, reg::a0, reg::a0, static_cast<int64_t>(unit_.thread_offset(node.index())));
    address = keep();
  } else if (node.type == Type::aggregate) {
    address = read(address);
  }
  address.kind = node.type == Type::string ? Value::Kind::variable_string : Value::Kind::stable;
  return address;
}

Value Writer::written_variable(const Node& node) {
  if (node.op == Op::global && unit_.program().globals[node.index()].is_per_thread) {
    call("stp_bpf_own_thread_values", {context});
    fail_unless(reg::a0, node);
  }
  return variable(node);
}

Value Writer::array(size_t global) {
  return read(known(tables_.storage(global)));
}

Value Writer::read(const Value& address) {
  if (address.place == Value::Place::in_slot) {
    fetch(reg::a0, address);
    load(reg::a0, reg::a0, 0);
  } else {
    load(reg::a0, address.place == Value::Place::of_slot ? reg::stack : reg::zero, address.number);
  }
  return keep();
}

void Writer::assign(const Value& address, const Value& value, Type type) {
  if (type == Type::string) {
    call("stp_string_copy", {address, value});
    owe_for_string(address);
    return;
  }
  fetch(reg::a0, value);
  if (address.place == Value::Place::in_slot) {
    fetch(reg::a1, address);
    store(reg::a1, 0, reg::a0);
  } else {
    store(address.place == Value::Place::of_slot ? reg::stack : reg::zero, address.number, reg::a0);
  }
}

Value Writer::copy(const Value& string) {
  const Value result = new_string();
  assign(result, string, Type::string);
  return result;
}

Value Writer::pack(const std::vector<Node>& nodes, const Values& values) {
  if (nodes.empty()) return known(0);
  const int64_t first = reserve(nodes.size() * sizeof(int64_t));
  for (size_t i = 0; i < nodes.size(); i++) {
    assign({Value::Place::of_slot, first + static_cast<int64_t>(i * sizeof(int64_t))}, values[i], Type::number);
    if (nodes[i].type == Type::string && nodes[i].op != Op::any_key) owe_for_string(values[i], emit::passes_over_key);
  }
  return {Value::Place::of_slot, first};
}

/// `how` is find, insert or insert_together. One number is the commonest key, and has functions of its own.
Value Writer::look_up(const char* how, size_t global, const Value& keys) {
  const bool is_by_number = is_frequent() && unit_.program().globals[global].keys == std::vector{Type::number};
  Values arguments{array(global), keys};
  if (std::string_view(how) != "find") arguments.insert(arguments.begin(), context);
  return call_for_number(fmt::format("{}_{}", is_by_number ? "stp_bpf_numbered" : "stp_map", how), arguments);
}

Value Writer::element(const Node& node) {
  const Value found = look_up("find", node.index(), pack(node.operands, values(node.operands)));
  if (node.type != Type::string) return call_for_number("stp_bpf_element_number", {found});
  Value string = call_for_number("stp_bpf_element_string", {found});
  string.kind = Value::Kind::variable_string;
  // Storing into a % array can recycle the very element that this points into.
  return unit_.program().globals[node.index()].wraps ? copy(string) : string;
}

Value Writer::contains(const Node& node) {
  if (ir::counts_elements(node)) return call_for_number("stp_map_size", {array(node.index())});
  const Value keys = pack(node.operands, values(node.operands));
  const unsigned any = emit::wildcards(node.operands);
  if (any != 0) return call_for_number("stp_slice_exists", {context, array(node.index()), keys, known(any)});
  return arithmetic(BinaryOperator::not_equal, look_up("find", node.index(), keys), known(0));
}

void Writer::add_sample(const Node& target, const Value& aggregate, const Value& sample) {
  const Value global = known(tables_.description(target.index()));
  if (plan_.facts(target.index()).tracks_percentiles) {
    call("stp_count_for_percentiles", {context, aggregate, global, sample});
    fail_unless(reg::a0, target);
  }
  call("stp_aggregate_add", {aggregate, global, sample});
}

void Writer::add_to_tally(const Node& node, const Value& element, const Value& amount) {
  const Node& target = node.operands[0];
  const plan::GlobalFacts& facts = plan_.facts(target.index());
  const Value global = known(tables_.description(target.index()));
  if (target.op == Op::element && node.op != Op::sample) {
    call("stp_bpf_tally_number", {context, element, global, arithmetic(node.binary_operator(), known(0), amount)});
  } else if (target.op == Op::element) {
    if (facts.tracks_percentiles) {
      call("stp_tally_for_percentiles", {context, element, global, amount});
      fail_unless(reg::a0, target);
    }
    call("stp_bpf_tally_sample", {context, element, global, amount});
  } else if (const auto share = static_cast<int64_t>(offsetof(stp_context, shares) + facts.share_offset.value_or(0));
             node.op == Op::sample) {
    with_number(Code::add, reg::a0, reg::context, share);
    add_sample(target, keep(), amount);
  } else {
    fetch(reg::a0, amount);
    load(reg::a1, reg::context, share);
    binary(node.binary_operator() == BinaryOperator::add ? Code::add : Code::subtract, reg::a1, reg::a1, reg::a0);
    store(reg::context, share, reg::a1);
  }
}

Value Writer::assign_string_element(const Node& node, const Value& element, const Value& given) {
  const Node& target = node.operands[0];
  Value stored = call_for_number(node.op == Op::assign ? "stp_map_set_string" : "stp_map_append_string",
                                 {context, array(target.index()), element, given});
  fail_unless(reg::a0, target);
  owe_for_string(stored);
  stored.kind = Value::Kind::variable_string;
  return unit_.program().globals[target.index()].wraps ? copy(stored) : stored;
}

Value Writer::assignment(const Node& node) {
  const Node& target = node.operands[0];
  const Values keys = values(target.operands, false, &node.operands[1]);
  const Value given = value(node.operands[1]);
  if (node.op == Op::update) check_divisor(node, given);
  const bool is_tally = target.op != Op::local && adds_to_tally(target.index());

  Value place;
  if (target.op == Op::element) {
    place = look_up(is_tally ? "insert_together" : "insert", target.index(), pack(target.operands, keys));
    fail_unless(reg::a0, target);
  } else if (!is_tally) {
    place = written_variable(target);
  }
  if (is_tally) add_to_tally(node, place, given);
  if (!is_tally && node.op == Op::sample) add_sample(target, place, given);
  if (is_tally || node.op == Op::sample) return given;

  if (target.type == Type::string && target.op == Op::element) return assign_string_element(node, place, given);
  if (target.type == Type::string) {
    call(node.op == Op::assign ? "stp_string_copy" : "stp_string_append", {place, given});
    owe_for_string(place);
    return place;
  }
  if (node.op == Op::assign) {
    assign(place, given, Type::number);
    return given;
  }
  const Value before = read(place);
  const Value after = arithmetic(node.binary_operator(), before, given);
  assign(place, after, Type::number);
  return node.op == Op::post_step ? before : after;
}

Value Writer::aggregate(const Node& node, const Values& keys) {
  return node.op == Op::global ? variable(node) : look_up("find", node.index(), pack(node.operands, keys));
}

Value Writer::read_aggregate(const Node& node) {
  const Node& source = node.operands[0];
  // A bucket's or a percentile's number comes before the search, since working it out may change the array.
  std::vector<Node> operands = source.operands;
  if (node.operands.size() > 1) operands.push_back(node.operands[1]);
  const Values given = values(operands);
  const Value samples = aggregate(source, given);
  if (node.op == Op::statistic && static_cast<ir::Statistic>(node.number) == ir::Statistic::percentile) {
    return call_for_number("stp_aggregate_percentile",
                           {context, samples, known(tables_.description(source.index())), given.back()});
  }
  if (node.op == Op::statistic) return call_for_number("stp_aggregate_extract", {context, samples, known(node.number)});
  const Value shape = known(tables_.histogram(source.index(), node.get<ir::Histogram>()));
  if (node.op == Op::bucket) return call_for_number("stp_histogram_bucket", {context, samples, shape, given.back()});
  const Value result = node.number != 0 ? new_string() : known(0);
  call("stp_histogram_print", {context, result, samples, shape});
  return result;
}

}  // namespace spile::bpf
