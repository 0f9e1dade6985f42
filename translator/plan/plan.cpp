#include "plan/plan.hpp"

#include <algorithm>
#include <bit>

#include "abi/sizes.h"
#include "plan/thread_keys.hpp"

namespace spile::plan {
namespace {

using ir::Op;

constexpr int64_t default_recursion = 10;
/// On each CPU: the room for one cache of shares, which is enough for 64 logarithmic histograms, and for them all.
constexpr size_t most_bytes_in_cache = size_t{72} * 1024;
constexpr size_t most_bytes_in_caches = size_t{512} * 1024;

}  // namespace

Plan::Plan(const ir::Program& program, const ir::Backend& backend, std::optional<int64_t> nesting_limit,
           bool arrays_grow)
    : program_(program),
      backend_(backend),
      calls_(program),
      needs_(ir::needs_of(program)),
      reach_(find_reach(program, calls_)),
      facts_(program.globals.size()) {
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used) ir::walk_routine(routine, [&](const ir::Node& node) { gather_facts(node); });
  }
  for (GlobalFacts& facts : facts_) {
    if (facts.is_histogram_metric && facts.histograms.empty()) facts.histograms.emplace_back();
  }
  plan_pieces();
  plan_nesting(nesting_limit);
  if (backend.runs_handlers_at_once) plan_sharing(arrays_grow);
}

void Plan::gather_facts(const ir::Node& node) {
  if (node.op == Op::bucket || node.op == Op::histogram || node.op == Op::each_bucket) {
    std::vector<ir::Histogram>& shapes = facts_[node.operands[node.op == Op::each_bucket ? 2 : 0].index()].histograms;
    const auto& shape = node.get<ir::Histogram>();
    if (std::find(shapes.begin(), shapes.end(), shape) == shapes.end()) shapes.push_back(shape);
  } else if (node.op == Op::statistic) {
    track(node.operands[0].index(), static_cast<ir::Statistic>(node.number));
  } else if (node.op == Op::metric && node.operands[0].type == ir::Type::aggregate) {
    facts_[node.operands[0].index()].is_histogram_metric = true;
  } else if (node.op == Op::each_element) {
    const auto& loop = node.get<ir::Loop>();
    if (loop.column != ir::Loop::unsorted) facts_[node.index()].is_sorted = true;
    if (loop.statistic) track(node.index(), *loop.statistic);
  }
}

void Plan::track(size_t global, ir::Statistic statistic) {
  if (statistic == ir::Statistic::variance) facts_[global].tracks_variance = true;
  if (statistic == ir::Statistic::percentile) facts_[global].tracks_percentiles = true;
}

/// Probes of other kinds may share a handler, and cannot rest in it.
void Plan::plan_pieces() {
  const auto is_long_read = [](const ir::Probe& probe) {
    const auto* file = probe.site.as<ir::ProcfsSite>();
    return file && file->is_unbounded;
  };
  for (const ir::Probe& probe : program_.probes) {
    if (is_long_read(probe)) handlers_in_pieces_.insert(probe.handler);
  }
  for (const ir::Probe& probe : program_.probes) {
    if (!is_long_read(probe)) handlers_in_pieces_.erase(probe.handler);
  }
}

void Plan::plan_sharing(bool arrays_grow) {
  const std::vector<bool> is_tally = find_tallies(program_, reach_);
  std::vector<bool> is_used_rarely(facts_.size());
  for (size_t i = 0; i < reach_.size(); i++) {
    if (!reach_[i].is_concurrent()) continue;
    ir::for_each_access(program_.routines[i], [&](const ir::Access& access) {
      if (!access.is_global || program_.globals[access.index].is_per_thread) return;
      if (access.writes || access.sorts) facts_[access.index].is_contended = true;
      if (reach_[i].from_rare) is_used_rarely[access.index] = true;
    });
  }
  for (size_t i = 0; i < facts_.size(); i++) facts_[i].is_tally = is_tally[i];
  // A limit on an array's elements would need a count that every thread shares.
  if (arrays_grow && backend_.is_compiled) plan_stripes();
  plan_shares();
  for (size_t i = 0; i < facts_.size(); i++) {
    if (facts_[i].is_gathered() && is_used_rarely[i]) is_gathering_ = true;
  }
}

void Plan::plan_stripes() {
  const std::vector<std::optional<size_t>> thread_keys = find_thread_keys(program_, calls_, reach_);
  size_t bytes = STP_LOCK_BYTES;
  for (size_t i = 0; i < facts_.size(); i++) {
    const std::optional<size_t>& key = thread_keys[i];
    if (!key || !facts_[i].has_own_lock()) continue;
    facts_[i].slot = {bytes, *key};
    bytes += (STP_SLOT_WORDS + program_.globals[i].keys.size()) * sizeof(int64_t);
    stripe_bytes_ = (bytes + STP_CACHE_LINE_BYTES - 1) / STP_CACHE_LINE_BYTES * STP_CACHE_LINE_BYTES;
  }
}

void Plan::plan_shares() {
  size_t caches = 0;
  for (size_t i = 0; i < facts_.size(); i++) {
    if (facts_[i].is_tally && !program_.globals[i].keys.empty()) caches += facts_[i].tracks_percentiles ? 2 : 1;
  }
  if (caches > 0 || stripe_bytes_ > 0) share_bytes_ = STP_SHARE_HEADER_BYTES;
  const size_t room = std::min(most_bytes_in_cache, most_bytes_in_caches / std::max<size_t>(caches, 1));
  for (size_t i = 0; i < facts_.size(); i++) {
    GlobalFacts& facts = facts_[i];
    if (!facts.is_tally) continue;
    if (program_.globals[i].keys.empty()) {
      facts.share_offset = share_bytes_;
      share_bytes_ += bytes_of_number_or_aggregate(i);
      continue;
    }
    facts.element_cache = add_cache(bytes_without_percentiles(i), room);
    if (facts.tracks_percentiles) facts.page_cache = add_cache(STP_CACHED_PAGE_BYTES, room);
  }
}

ShareCache Plan::add_cache(size_t bytes_of_share, size_t room) {
  const size_t entry_bytes = STP_CACHE_ENTRY_HEADER_BYTES + bytes_of_share;
  const size_t entry_count = std::bit_floor(std::min<size_t>(room / entry_bytes, STP_MOST_CACHED_SHARES));
  if (entry_count == 0) return {};
  const ShareCache cache{share_bytes_, entry_count, entry_bytes};
  share_bytes_ += STP_CACHE_HEADER_BYTES + entry_count * entry_bytes;
  return cache;
}

size_t Plan::bytes_without_percentiles(size_t global) const {
  int64_t words = program_.globals[global].type == ir::Type::aggregate ? STP_AGGREGATE_WORDS : 1;
  for (const ir::Histogram& shape : facts_[global].histograms) words += shape.bucket_count();
  return static_cast<size_t>(words) * sizeof(int64_t);
}

size_t Plan::bytes_of_number_or_aggregate(size_t global) const {
  const size_t words = facts_[global].tracks_percentiles ? STP_PERCENTILE_WORDS(STP_PERCENTILE_PAGES) : 0;
  return bytes_without_percentiles(global) + words * sizeof(int64_t);
}

Locks Plan::locks_for(const ir::Node& code) const {
  Locks locks;
  for (const auto& [global, use] : calls_.global_uses(code)) {
    if (facts_[global].has_own_lock()) locks.own.push_back({global, use.writes || use.sorts});
    if (facts_[global].slot) locks.uses_stripes = true;
    if (facts_[global].is_gathered() && is_gathering_) locks.uses_tally_locks = true;
  }
  return locks;
}

void Plan::plan_nesting(std::optional<int64_t> limit) {
  std::vector<int64_t> chain(program_.routines.size());
  int64_t longest_chain = 0;
  watches_nesting_ = limit.has_value();
  for (const std::vector<size_t>& component : calls_.components()) {
    int64_t below = 0;
    for (const size_t routine : component) {
      for (const size_t callee : calls_.callees(routine)) below = std::max(below, chain[callee]);
      watches_nesting_ = watches_nesting_ || calls_.is_recursive(routine);
    }
    const int64_t length = below + static_cast<int64_t>(component.size());
    for (const size_t routine : component) chain[routine] = length;
    longest_chain = std::max(longest_chain, length);
  }
  nesting_limit_ = std::min(limit.value_or(longest_chain + default_recursion), backend_.deepest_calls);
}

bool Plan::counts_nesting(size_t routine) const {
  const ir::Routine& function = program_.routines[routine];
  if (function.kind != ir::Routine::Kind::function) return false;
  return calls_.is_recursive(routine) || (watches_nesting_ && function.where.in_user_code());
}

}  // namespace spile::plan
