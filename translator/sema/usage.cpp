#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "ir/analysis.hpp"
#include "sema/passes.hpp"

namespace spile::sema {
namespace {

/// Past this many variables, looking for a near name to each would take quadratic time.
constexpr size_t max_suggestions = 50;

struct Usage {
  Location read, written, assigned;

  void note(const ir::Access& access) {
    if (access.reads && !read.in_user_code()) read = access.where;
    if (access.writes && !written) written = access.where;
  }
};

class UsageReview {
 public:
  UsageReview(ir::Program& program, const Options& options, Diagnostics& diagnostics)
      : program_(program),
        options_(options),
        diagnostics_(diagnostics),
        calls_(program),
        globals_(program.globals.size()) {}

  void run() {
    std::set<std::pair<const SourceFile*, uint32_t>> reached;
    for (size_t i = 0; i < program_.routines.size(); i++) {
      const ir::Routine& routine = program_.routines[i];
      if (!calls_.is_reachable(i)) continue;
      reached.emplace(routine.where.file, routine.where.offset);
      review_routine(routine);
    }
    for (const ir::Routine& routine : program_.routines) {
      if (routine.kind != ir::Routine::Kind::overload_set && !routine.embedded.is_expression &&
          !reached.contains({routine.where.file, routine.where.offset})) {
        warn_unused("unused-function", fmt::format("Eliding unused function '{}'", routine.name), routine.where);
      }
    }
    for (size_t i = 0; i < globals_.size(); i++) review_global(program_.globals[i], globals_[i]);
  }

 private:
  void warn_unused(const char* tag, const std::string& message, const Location& where, const std::string& hint = {}) {
    // A macro may well define more than one use of it needs.
    if (where.in_user_code() && !where.expansion && !options_.keep_unused)
      diagnostics_.warning({tag, message, where, hint});
  }

  std::string suggest(const std::string& name, const ir::Routine* routine, const std::string& otherwise) {
    if (++suggestions_ > max_suggestions) return otherwise;
    NearNames near(name);
    for (const ir::Global& global : program_.globals) near.consider(global.name);
    for (size_t i = 0; routine && i < routine->locals.size(); i++) near.consider(routine->locals[i].name);
    return near.hint(otherwise);
  }

  void review_routine(const ir::Routine& routine) {
    std::vector<Usage> locals(routine.locals.size());
    ir::for_each_access(
        routine, [&](const ir::Access& access) { (access.is_global ? globals_ : locals)[access.index].note(access); });
    bool has_error = false;
    ir::walk_routine(routine, [&](const ir::Node& node) {
      has_error = has_error || node.op == ir::Op::unresolved;
      if (!ir::is_assignment(node.op) || node.operands[0].op != ir::Op::local) return;
      locals[node.operands[0].index()].assigned = node.operands[0].where;
    });
    for (size_t i = routine.parameter_count; i < locals.size(); i++) {
      const std::string& name = routine.locals[i].name;
      if (routine.locals[i].is_saved) continue;
      if (!locals[i].written && locals[i].read.in_user_code() && diagnostics_.error_count() == 0) {
        diagnostics_.warning({"never-assigned", fmt::format("never-assigned local variable '{}'", name), locals[i].read,
                              suggest(name, &routine, "it is always 0 or \"\"; assign it, or check its spelling")});
      }
      // An alias offers variables that a probe may ignore, and a part that did not resolve may have read one.
      if (!locals[i].read && locals[i].assigned.in_user_code() &&
          routine.trail.size() <= (routine.is_handler() ? 0 : 1) && !has_error) {
        warn_unused("unused-variable", fmt::format("Eliding assignment to '{}', which is never read", name),
                    locals[i].assigned, suggest(name, &routine, "to share it between handlers, declare it global"));
      }
    }
  }

  void review_global(ir::Global& global, const Usage& usage) {
    if (!global.where.in_user_code() || diagnostics_.error_count() > 0) return;
    global.is_reported = usage.written && !usage.read && options_.reports_unread_globals && !global.is_per_thread;
    if (!usage.written && !usage.read) {
      warn_unused("unused-variable", fmt::format("Eliding unused variable '{}'", global.name), global.where);
    } else if (!usage.written && !global.initial_value) {
      diagnostics_.warning({"never-assigned", fmt::format("never-assigned global variable '{}'", global.name),
                            global.where, suggest(global.name, nullptr, "if -G sets it, give it an initial value")});
    }
  }

  ir::Program& program_;
  const Options& options_;
  Diagnostics& diagnostics_;
  ir::CallGraph calls_;
  std::vector<Usage> globals_;
  size_t suggestions_ = 0;
};

}  // namespace

void review_usage(ir::Program& program, const Options& options, Diagnostics& diagnostics) {
  UsageReview(program, options, diagnostics).run();
}

}  // namespace spile::sema
