#include "sema/privilege.hpp"

#include <fmt/core.h>

#include <set>

#include "ir/format.hpp"

namespace spile::sema {
namespace {

using ir::Node;
using ir::Op;
using ir::Sight;

constexpr int64_t user_space = 1;

Sight sight_of(const Node& node, const ir::Program& program) {
  if (node.op == Op::global) return program.globals[node.index()].is_per_thread ? Sight::identity : Sight::nothing;
  if (node.op == Op::format) return node.get<ir::Format>().reads_memory() ? Sight::kernel : Sight::nothing;
  if (node.op == Op::anchor)
    return node.get<ir::Anchor>().kind == ir::Anchor::Kind::program ? Sight::own_process : Sight::kernel;
  const ir::Native* operation = ir::operation_of(node);
  if (!operation) return Sight::nothing;
  if (!operation->takes_space) return operation->sees;
  const Node& space = node.operands.at(0);
  return space.op == Op::number && space.number == user_space ? Sight::own_process : Sight::kernel;
}

class StapusrChecker {
 public:
  StapusrChecker(const ir::Program& program, Diagnostics& diagnostics) : program_(program), diagnostics_(diagnostics) {}

  void check() {
    for (const ir::Probe& probe : program_.probes) {
      if (const Sight shown = probe.site.family().shows; shown != Sight::kernel) {
        check_routine(probe.handler, shown, {"this probe", probe.where});
      } else {
        refuse({fmt::format("the probe point '{}'", probe.name), probe.where}, "watches the whole system",
               "stapusr has begin, end, error, timers, and process probes of functions, marks and life cycle");
      }
    }
    if (const std::optional<size_t> updater = program_.condition_updater) {
      check_routine(*updater, Sight::nothing, {"a probe's condition", program_.routines[*updater].where});
    }
  }

 private:
  /// The last thing in the user's own code on the way to an operation.
  struct Culprit {
    std::string name;
    Location where;
  };

  void check_routine(size_t index, Sight shown, const Culprit& caller) {
    if (!checked_.emplace(index, shown).second) return;
    const ir::Routine& routine = program_.routines[index];
    for (const size_t overload : routine.overloads) check_routine(overload, shown, caller);
    ir::walk_routine(routine, [&](const Node& node) {
      if (node.op == Op::call) check_routine(node.index(), shown, culprit_of(node, caller));
      const Sight needed = sight_of(node, program_);
      if (needed == Sight::kernel) {
        refuse(culprit_of(node, caller), "looks into the kernel", "use --privilege=stapsys");
      } else if (needed > shown) {
        refuse(culprit_of(node, caller), "would look here at a process that may be another user's",
               "use it in a process probe, and keep the result in a global");
      }
    });
  }

  Culprit culprit_of(const Node& node, const Culprit& caller) const {
    if (!node.where.in_user_code()) return caller;
    std::string name;
    if (node.op == Op::call) name = program_.routines[node.index()].name;
    if (const ir::Native* operation = ir::operation_of(node); operation && !operation->is_implicit)
      name = operation->name;
    return {name.empty() ? "this expression" : fmt::format("'{}'", name), node.where};
  }

  void refuse(const Culprit& culprit, const char* offence, const char* hint) {
    diagnostics_.error({"privilege", fmt::format("{} {}, which --privilege=stapusr forbids", culprit.name, offence),
                        culprit.where, hint});
  }

  const ir::Program& program_;
  Diagnostics& diagnostics_;
  std::set<std::pair<size_t, Sight>> checked_;
};

/// The user's own needs -g, but a tapset from -I may hold some too.
void refuse_embedded_code(const ir::Program& program, Diagnostics& diagnostics) {
  const auto refuse = [&](const Location& where) {
    diagnostics.error({"privilege", "embedded C can do anything, so only --privilege=stapdev allows it", where,
                       "write it in the script language, or leave out --privilege"});
  };
  for (const ir::EmbeddedCode& block : program.embedded_blocks) refuse(block.where);
  for (const ir::Routine& routine : program.routines) {
    if (routine.is_used && routine.kind == ir::Routine::Kind::embedded_function) refuse(routine.where);
  }
}

}  // namespace

void check_privilege(const ir::Program& program, int privilege, Diagnostics& diagnostics) {
  if (privilege != STP_PRIVILEGE_STAPDEV) refuse_embedded_code(program, diagnostics);
  if (privilege == STP_PRIVILEGE_STAPUSR) StapusrChecker(program, diagnostics).check();
}

}  // namespace spile::sema
