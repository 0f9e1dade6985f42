// The steps of the semantic pass that follow lowering. elaborate.cpp has their order.
#pragma once

#include "ir/program.hpp"
#include "sema/options.hpp"

namespace spile::sema {

/// Marks the globals to print at exit, and warns about the user's code that does nothing.
void review_usage(ir::Program& program, const Options& options, Diagnostics& diagnostics);
/// Folds constants and removes what cannot affect the result.
void optimise(ir::Program& program, const Options& options);
/// Reports the `unresolved` nodes that are left.
void check_resolved(const ir::Program& program, const Options& options, Diagnostics& diagnostics);
/// Gives every variable and node that is used its type.
void infer_types(ir::Program& program, Diagnostics& diagnostics);
/// Tells each emit() which of its fields are strings.
void settle_event_fields(ir::Program& program);
/// Checks what needs guru mode or a kernel, that no array changes inside its own foreach, and that @perf has a counter.
void check_effects(const ir::Program& program, const Options& options, Diagnostics& diagnostics);
/// Where arrays hold nothing but backtraces, has them hold handles. Returns whether that changed anything.
bool make_stacks_cheap(ir::Program& program);

}  // namespace spile::sema
