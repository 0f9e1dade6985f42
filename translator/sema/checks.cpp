#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "ir/analysis.hpp"
#include "sema/lowerer.hpp"
#include "sema/passes.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;

template <typename Visit>
void walk_used(const ir::Program& program, const Visit& visit) {
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used) ir::walk_routine(routine, [&](const Node& node) { visit(node, routine); });
  }
}

std::vector<std::string> perf_counters(const ir::Program& program) {
  std::vector<std::string> names;
  for (const ir::Probe& probe : program.probes) {
    if (const auto* event = probe.site.as<ir::PerfSite>(); event && event->counter) names.push_back(*event->counter);
  }
  return names;
}

class EffectChecker {
 public:
  EffectChecker(const ir::Program& program, const Options& options, Diagnostics& diagnostics)
      : program_(program),
        options_(options),
        diagnostics_(diagnostics),
        calls_(program),
        counters_(perf_counters(program)) {}

  void check(const Node& node, const ir::Routine& routine) const {
    try {
      if (node.op == Op::each_element) check_loop(node, node.index());
      if (node.op == Op::each_bucket) check_loop(node, node.operands[2].index());
      if (node.op == Op::call || ir::operation_of(node)) check_call(node, routine);
    } catch (const Error& error) {
      diagnostics_.error(program_.with_trail(error.at(node.where), routine));
    }
  }

 private:
  void check_loop(const Node& loop, size_t global) const {
    const std::map<size_t, ir::GlobalUse> uses = calls_.global_uses(loop.operands[0]);
    const auto use = uses.find(global);
    if (use == uses.end() || !use->second.writes) return;
    throw Error({"changed-in-foreach",
                 fmt::format("'{}' is modified during a foreach over it", program_.globals[global].name),
                 use->second.first_write,
                 "note the changes in a second array, and make them after the loop",
                 {{"the loop is here", loop.where}}});
  }

  /// A tapset function's needs are reported at the call that first leaves a handler or the user's own code.
  void check_call(const Node& call, const ir::Routine& caller) const {
    const ir::Native* native = ir::operation_of(call);
    if (native && (native->needs & ir::perf_counter) != 0) check_counter(call);
    if (!call.where.in_user_code() && !caller.is_handler()) return;
    const ir::Effects effects = native ? native->effects : effects_in_tapsets(call.index());
    const std::string name = native && native->is_implicit
                                 ? "this expression"
                                 : fmt::format("'{}'", native ? native->name : program_.routines[call.index()].name);
    if ((effects & ir::needs_guru) != 0 && !options_.guru_mode) throw needs_guru_mode(name);
    if ((effects & ir::needs_kernel) != 0 && !options_.backend.has_kernel) {
      throw Error("needs-kernel", name + " needs a kernel, and --runtime=user has none",
                  "leave out --runtime=user; --vm runs the script in a guest kernel");
    }
  }

  /// The user's own functions are checked call by call. One that declines may hand the call on to a tapset's.
  ir::Effects effects_in_tapsets(size_t index) const {
    const ir::Routine& routine = program_.routines[index];
    if (routine.overloads.empty()) return routine.where.in_user_code() ? ir::pure : calls_.summary(index).effects;
    ir::Effects effects = ir::pure;
    for (const size_t overload : routine.overloads) effects |= effects_in_tapsets(overload);
    return effects;
  }

  void check_counter(const Node& call) const {
    if (call.operands[0].op != Op::string) return;
    const std::string& name = call.operands[0].text();
    if (std::find(counters_.begin(), counters_.end(), name) != counters_.end()) return;
    throw Error("unknown-counter", fmt::format("no perf probe defines the counter '{}'", name),
                fmt::format("add one, such as: probe perf.sw.task_clock.process.counter({}) {{}}", c_quote(name)));
  }

  const ir::Program& program_;
  const Options& options_;
  Diagnostics& diagnostics_;
  ir::CallGraph calls_;
  std::vector<std::string> counters_;
};

}  // namespace

void check_resolved(const ir::Program& program, const Options& options, Diagnostics& diagnostics) {
  walk_used(program, [&](const Node& node, const ir::Routine& routine) {
    if (node.op != Op::unresolved || node.detail.index() == 0) return;
    Diagnostic diagnostic = program.with_trail(node.get<Diagnostic>(), routine);
    if (!options.skip_bad_variables || node.number == 0) {
      diagnostics.error(diagnostic);
      return;
    }
    diagnostic.message = "--skip-badvars substitutes 0: " + diagnostic.message;
    diagnostics.warning(diagnostic);
  });
}

void check_effects(const ir::Program& program, const Options& options, Diagnostics& diagnostics) {
  const EffectChecker checker(program, options, diagnostics);
  walk_used(program, [&](const Node& node, const ir::Routine& routine) { checker.check(node, routine); });
}

}  // namespace spile::sema
