#include "sema/elaborate.hpp"

#include "sema/natives.hpp"
#include "sema/passes.hpp"
#include "sema/program_builder.hpp"
#include "sema/second_routes.hpp"
#include "sema/whole_arrays.hpp"
#include "syntax/advice.hpp"

namespace spile::sema {
namespace {

ir::Program lower(std::optional<ProgramBuilder>& builder, library::Library& library,
                  const probes::PatternTree& builtins, probes::Targets& targets, const Options& options,
                  Diagnostics& diagnostics) {
  builder.emplace(library, builtins, targets, options, diagnostics).build();
  const ProgramBuilder::Functions contextual = builder->contextual_functions();
  if (!contextual.empty()) builder.emplace(library, builtins, targets, options, diagnostics, contextual).build();
  return std::move(builder->program());
}

void check_has_probes(const ir::Program& program, library::Library& library, Diagnostics& diagnostics) {
  for (const ir::Probe& probe : program.probes) {
    if (probe.where.in_user_code()) return;
  }
  Diagnostic none{
      "no-probes", "the script has no probes", {}, "add one, such as: probe begin { println(\"hello\") exit() }"};
  for (const ast::File* script : library.scripts()) {
    if (script->probes.empty()) continue;
    none = {"no-probes", "none of the script's probe points matches anything", script->probes[0].points[0].where,
            "remove a '?' or '!' to see why"};
  }
  if (diagnostics.error_count() == 0) diagnostics.error(none);
}

void analyse(ir::Program& program, library::Library& library, const Options& options, Diagnostics& diagnostics) {
  check_has_probes(program, library, diagnostics);
  settle_whole_arrays(program, diagnostics);
  review_usage(program, options, diagnostics);
  optimise(program, options);
  leave_out_lacking_routes(program);
  check_resolved(program, options, diagnostics);
  infer_types(program, diagnostics);
  settle_event_fields(program);
  check_effects(program, options, diagnostics);
}

}  // namespace

ir::Program elaborate(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                      const Options& options, Diagnostics& diagnostics) {
  std::optional<ProgramBuilder> builder;  // It owns the sites, which the advice asks about.
  ir::Program program;
  const auto pass = [&](Diagnostics& held) {
    program = lower(builder, library, builtins, targets, options, held);
    analyse(program, library, options, held);
  };
  syntax::with_advice(diagnostics, pass, [&](syntax::Report& report, const auto& all, syntax::Rewriter& rewriter) {
    if (builder) builder->clues().explain(report, all, rewriter, library);
  });
  if (!diagnostics.failed() && !options.keep_unused && make_stacks_cheap(program))
    declare_implicit_natives(program, library);
  return program;
}

}  // namespace spile::sema
