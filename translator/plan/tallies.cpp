#include "plan/tallies.hpp"

namespace spile::plan {
namespace {

using ir::Node;
using ir::Op;

/// Gathering visits every CPU, which is too much for a timer that is faster than this.
constexpr int64_t shortest_rare_nanoseconds = 10'000'000;
constexpr int64_t shortest_rare_jiffies = 10;

bool is_rare(const ir::Site& site) {
  const auto* timer = site.as<ir::TimerSite>();
  if (!timer) return site.family().is_rare;
  return timer->period >= (timer->in_jiffies ? shortest_rare_jiffies : shortest_rare_nanoseconds);
}

bool is_addition(const Node& statement) {
  if (statement.op != Op::sample && statement.op != Op::update && statement.op != Op::post_step) return false;
  const Op target = statement.operands[0].op;
  if (target != Op::global && target != Op::element) return false;
  return statement.op == Op::sample || statement.binary_operator() == BinaryOperator::add ||
         statement.binary_operator() == BinaryOperator::subtract;
}

}  // namespace

std::vector<Reach> find_reach(const ir::Program& program, const ir::CallGraph& calls) {
  std::vector<Reach> reach(program.routines.size());
  for (const ir::Probe& probe : program.probes) {
    if (program.routines[probe.handler].kind == ir::Routine::Kind::handler && !is_rare(probe.site))
      reach[probe.handler].from_frequent = true;
  }
  for (size_t i = 0; i < reach.size(); i++) {
    reach[i].from_life = program.routines[i].kind == ir::Routine::Kind::life_handler;
    reach[i].from_rare = program.routines[i].kind == ir::Routine::Kind::handler && !reach[i].from_frequent;
  }
  const auto merge = [](Reach& to, const Reach& from) {
    to = {to.from_life || from.from_life, to.from_rare || from.from_rare, to.from_frequent || from.from_frequent};
  };
  // Callers come last, so going backwards carries this down to every callee.
  for (auto component = calls.components().rbegin(); component != calls.components().rend(); ++component) {
    Reach whole;
    for (const size_t routine : *component) merge(whole, reach[routine]);
    for (const size_t routine : *component) {
      for (const size_t callee : calls.callees(routine)) merge(reach[callee], whole);
    }
  }
  return reach;
}

std::vector<bool> find_tallies(const ir::Program& program, const std::vector<Reach>& reach) {
  std::vector<size_t> uses(program.globals.size());
  std::vector<size_t> additions(program.globals.size());
  for (size_t i = 0; i < reach.size(); i++) {
    if (!reach[i].from_frequent) continue;
    ir::for_each_access(program.routines[i], [&](const ir::Access& access) {
      if (access.is_global) uses[access.index]++;
    });
    // A function is compiled once, and its other callers would have to see what it added.
    if (reach[i].from_life || reach[i].from_rare) continue;
    ir::walk_routine(program.routines[i], [&](const Node& node) {
      for (size_t k = 0; k < node.operands.size(); k++) {
        if (ir::is_statement_operand(node, k) && is_addition(node.operands[k]))
          additions[node.operands[k].operands[0].index()]++;
      }
    });
  }
  std::vector<bool> is_tally(program.globals.size());
  for (size_t i = 0; i < is_tally.size(); i++) {
    // Adding to a % array also removes from it.
    is_tally[i] =
        uses[i] > 0 && additions[i] == uses[i] && !program.globals[i].wraps && !program.globals[i].is_per_thread;
  }
  return is_tally;
}

}  // namespace spile::plan
