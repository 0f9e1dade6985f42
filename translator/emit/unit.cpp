#include "emit/unit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "abi/sizes.h"

namespace spile::emit {
namespace {

using ir::Op;
using ir::Type;

constexpr int64_t default_recursion = 10;
/// Deeper chains of calls than this check the stack as they go.
constexpr int64_t longest_unchecked_chain = 16;
/// No kernel stack holds more calls than this, so there is no need for more frames.
constexpr int64_t deepest_in_kernel = 1000;

}  // namespace

Unit::Unit(const ir::Program& program, const Options& options)
    : program_(program),
      options_(options),
      calls_(program),
      reach_(find_reach(program, calls_)),
      facts_(program.globals.size()) {
  size_t position = 0;
  for (const ir::Global& global : program.globals) global_positions_.push_back(global.is_used ? position++ : 0);
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used) ir::walk_routine(routine, [&](const ir::Node& node) { gather_facts(node); });
  }
  measure_calls();
  plan_sharing();
}

void Unit::plan_sharing() {
  if (!options_.is_module) return;  // A process has one thread.
  const std::vector<bool> is_tally = find_tallies(program_, reach_);
  for (size_t i = 0; i < facts_.size(); i++) {
    facts_[i].is_tally = is_tally[i];
    if (!is_tally[i] || !program_.globals[i].keys.empty()) continue;
    facts_[i].share_offset = share_bytes_;
    int64_t words = program_.globals[i].type == Type::aggregate ? STP_AGGREGATE_WORDS : 1;
    for (const ir::Histogram& shape : facts_[i].histograms) words += shape.bucket_count();
    share_bytes_ += static_cast<size_t>(words) * sizeof(int64_t);
  }
  for (size_t i = 0; i < reach_.size(); i++) {
    if (!reach_[i].is_concurrent()) continue;
    ir::for_each_access(program_.routines[i], [&](const ir::Access& access) {
      if (!access.is_global) return;
      if (access.writes || access.sorts) facts_[access.index].is_contended = true;
      if (is_tally[access.index] && reach_[i].from_rare) is_gathering_ = true;
    });
  }
}

unsigned Unit::string_keys(size_t global) const {
  const std::vector<Type>& keys = program_.globals[global].keys;
  unsigned mask = 0;
  for (size_t i = 0; i < keys.size(); i++) mask |= keys[i] == Type::string ? 1U << i : 0;
  return mask;
}

void Unit::gather_facts(const ir::Node& node) {
  if (node.op == Op::bucket || node.op == Op::histogram || node.op == Op::each_bucket) {
    std::vector<ir::Histogram>& shapes = facts_[node.operands[node.op == Op::each_bucket ? 2 : 0].index()].histograms;
    const auto& shape = node.get<ir::Histogram>();
    if (std::find(shapes.begin(), shapes.end(), shape) == shapes.end()) shapes.push_back(shape);
  } else if (node.op == Op::statistic && static_cast<ir::Statistic>(node.number) == ir::Statistic::variance) {
    facts_[node.operands[0].index()].tracks_variance = true;
  } else if (node.op == Op::each_element) {
    const auto& loop = node.get<ir::Loop>();
    if (loop.column != ir::Loop::unsorted) facts_[node.index()].is_sorted = true;
    if (loop.statistic == ir::Statistic::variance) facts_[node.index()].tracks_variance = true;
  } else if (node.op == Op::native) {
    const std::string& name = node.get<ir::Native>().script_name;
    reads_groups_ = reads_groups_ || name == "matched" || name == "ngroups";
  }
}

void Unit::measure_calls() {
  std::vector<int64_t> chain(program_.routines.size());
  for (const std::vector<size_t>& component : calls_.components()) {
    int64_t below = 0;
    for (const size_t routine : component) {
      for (const size_t callee : calls_.callees(routine)) below = std::max(below, chain[callee]);
      has_recursion_ = has_recursion_ || calls_.is_recursive(routine);
    }
    const int64_t length = below + static_cast<int64_t>(component.size());
    for (const size_t routine : component) chain[routine] = length;
    longest_chain_ = std::max(longest_chain_, length);
  }
  nesting_limit_ = options_.limits.nesting.value_or(longest_chain_ + default_recursion);
  if (options_.is_module) nesting_limit_ = std::min(nesting_limit_, deepest_in_kernel);
}

bool Unit::counts_nesting(size_t routine) const {
  const ir::Routine& function = program_.routines[routine];
  if (function.kind != ir::Routine::Kind::function) return false;
  const bool is_watched = has_recursion_ || options_.limits.nesting || longest_chain_ > longest_unchecked_chain;
  return calls_.is_recursive(routine) || (is_watched && function.where.in_user_code());
}

size_t Unit::string_bytes() const {
  constexpr size_t word = 8;
  const size_t length_and_text = sizeof(uint32_t) + static_cast<size_t>(options_.limits.string_bytes) - 1;
  return (length_and_text + word + word - 1) / word * word;
}

std::string Unit::histogram(size_t global, const ir::Histogram& shape) const {
  const std::vector<ir::Histogram>& shapes = facts_[global].histograms;
  return fmt::format("&histograms{}[{}]", global, std::find(shapes.begin(), shapes.end(), shape) - shapes.begin());
}

}  // namespace spile::emit
