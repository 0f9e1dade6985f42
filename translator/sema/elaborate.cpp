#include "sema/elaborate.hpp"

#include "sema/natives.hpp"
#include "sema/passes.hpp"
#include "sema/program_builder.hpp"
#include "sema/whole_arrays.hpp"

namespace spile::sema {
namespace {

ir::Program lower(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                  const Options& options, Diagnostics& diagnostics) {
  ProgramBuilder builder(library, builtins, targets, options, diagnostics);
  builder.build();
  const ProgramBuilder::Functions contextual = builder.contextual_functions();
  if (contextual.empty()) return std::move(builder.program());
  ProgramBuilder specialised(library, builtins, targets, options, diagnostics, contextual);
  specialised.build();
  return std::move(specialised.program());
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

}  // namespace

ir::Program elaborate(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                      const Options& options, Diagnostics& diagnostics) {
  ir::Program program = lower(library, builtins, targets, options, diagnostics);
  check_has_probes(program, library, diagnostics);
  settle_whole_arrays(program, diagnostics);
  review_usage(program, options, diagnostics);
  optimise(program, options);
  check_resolved(program, options, diagnostics);
  infer_types(program, diagnostics);
  settle_event_fields(program);
  check_effects(program, options, diagnostics);
  if (!diagnostics.failed() && !options.keep_unused && make_stacks_cheap(program))
    declare_implicit_natives(program, library);
  return program;
}

}  // namespace spile::sema
