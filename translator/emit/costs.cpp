#include "emit/costs.hpp"

#include <algorithm>

#include "core/costs.h"
#include "ir/format.hpp"

namespace spile::emit {
namespace {

using ir::Node;
using ir::Op;

constexpr size_t cost_of_operation = 1;
constexpr size_t cost_of_call = 5;
constexpr size_t cost_of_division = 10;
constexpr size_t cost_of_native = 100;
/// A bucket and an element, neither of them in a cache.
constexpr size_t cost_of_lookup = 200;
constexpr size_t cost_of_histogram = 15;
constexpr int64_t buckets_per_unit = 4;

size_t cost_of_clearing(const plan::GlobalFacts& facts) {
  int64_t buckets = 0;
  for (const ir::Histogram& shape : facts.histograms) buckets += shape.bucket_count();
  return static_cast<size_t>(buckets / buckets_per_unit) +
         (facts.tracks_percentiles ? STP_COST_OF_FREEING_PERCENTILES : 0);
}

/// Of finding, and perhaps making or clearing, what a node assigns, deletes or reads statistics from.
size_t cost_of_target(const Node& target, const Unit& unit, bool may_clear) {
  if (target.op == Op::local) return cost_of_operation;
  const bool is_array = !unit.program().globals[target.index()].keys.empty();
  return (is_array ? cost_of_lookup : cost_of_operation) +
         (may_clear ? cost_of_clearing(unit.plan().facts(target.index())) : 0);
}

bool is_slice(const Node& node) {
  return std::ranges::any_of(node.operands, [](const Node& key) { return key.op == Op::any_key; });
}

size_t cost_of_arithmetic(const Node& node) {
  return is_division(node.binary_operator()) ? cost_of_division : cost_of_operation;
}

}  // namespace

size_t own_cost(const Node& node, const Unit& unit) {
  switch (node.op) {
    case Op::element:
    case Op::contains: return cost_of_lookup;
    case Op::binary: return cost_of_arithmetic(node);
    case Op::assign: return cost_of_target(node.operands[0], unit, false);
    case Op::update:
    case Op::post_step: return cost_of_target(node.operands[0], unit, false) + cost_of_arithmetic(node);
    case Op::sample: {
      const Node& target = node.operands[0];
      return cost_of_target(target, unit, target.op == Op::element) +
             cost_of_histogram * (1 + unit.plan().facts(target.index()).histograms.size());
    }
    case Op::erase: return cost_of_target(node.operands[0], unit, true);
    case Op::statistic:
    case Op::bucket:
    case Op::histogram: return cost_of_target(node.operands[0], unit, false) + cost_of_division;
    case Op::metric: return cost_of_native + (node.operands[0].type == ir::Type::aggregate ? cost_of_lookup : 0);
    case Op::each_bucket: return cost_of_target(node.operands[2], unit, false);
    case Op::format: return STP_COST_OF_CONVERSION * node.get<ir::Format>().pieces.size();
    case Op::call: return cost_of_call + node.operands.size();
    case Op::primitive:
      return (ir::operation_of(node)->effects & ir::may_fail) != 0 ? STP_COST_OF_LOAD : cost_of_operation;
    case Op::native:
    case Op::anchor: return cost_of_native;
    default: return cost_of_operation;
  }
}

bool has_open_cost(const Node& node) {
  switch (node.op) {
    case Op::contains: return is_slice(node);
    case Op::erase: return is_slice(node.operands[0]);
    case Op::native:
      return node.type != ir::Type::number || !node.operands.empty() ||
             (node.get<ir::Native>().effects & ir::may_fail) != 0;
    case Op::primitive: return node.type != ir::Type::number;
    case Op::statistic: return static_cast<ir::Statistic>(node.number) >= ir::Statistic::average;
    case Op::histogram:
    case Op::metric:
    case Op::format:
    case Op::match:
    case Op::each_element: return true;
    default: return false;
  }
}

}  // namespace spile::emit
