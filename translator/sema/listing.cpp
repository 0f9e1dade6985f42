#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "ir/analysis.hpp"
#include "sema/elaborate.hpp"
#include "sema/passes.hpp"
#include "sema/program_builder.hpp"

namespace spile::sema {
namespace {

using Variables = std::vector<std::string>;

/// The variables that a handler's aliases set, less those that do not resolve at its site.
Variables alias_variables(const ir::Routine& handler) {
  std::vector<bool> is_listed(handler.locals.size());
  std::vector<bool> is_broken(handler.locals.size());
  ir::walk_routine(handler, [&](const ir::Node& node) {
    if (!ir::is_assignment(node.op) || node.operands[0].op != ir::Op::local) return;
    const size_t local = node.operands[0].index();
    is_listed[local] = true;
    ir::walk(node, [&](const ir::Node& part) {
      if (part.op == ir::Op::unresolved || (part.op == ir::Op::local && is_broken[part.index()]))
        is_broken[local] = true;
    });
  });
  Variables variables;
  for (size_t i = 0; i < handler.locals.size(); i++) {
    const ir::Local& local = handler.locals[i];
    if (is_listed[i] && !is_broken[i] && !local.is_saved && !local.name.starts_with("__")) {
      variables.push_back(fmt::format("{}:{}", local.name, ir::type_name(local.type)));
    }
  }
  return variables;
}

}  // namespace

std::vector<std::string> list_probes(library::Library& library, const probes::PatternTree& builtins,
                                     probes::Targets& targets, const Options& options, bool with_variables,
                                     Diagnostics& diagnostics) {
  ProgramBuilder builder(library, builtins, targets, options, diagnostics);
  builder.build();
  ir::Program& program = builder.program();
  if (with_variables) {
    Options keep_variables = options;
    keep_variables.keep_alias_variables = true;
    optimise(program, keep_variables);
    infer_types(program, diagnostics);
  }

  // An alias with several sites lists what all of them have. A second route takes nothing away.
  std::map<std::string, Variables> found;
  for (size_t i = 0; i < program.probes.size(); i++) {
    const ir::Probe& probe = program.probes[i];
    if (!probe.where.in_user_code()) continue;
    if (program.routines[probe.handler].is_second_route && found.contains(probe.name)) continue;
    Variables variables;
    if (with_variables) {
      variables = alias_variables(program.routines[probe.handler]);
      for (std::string& variable : builder.site_of(i).list_variables()) {
        if (std::find(variables.begin(), variables.end(), variable) == variables.end())
          variables.push_back(std::move(variable));
      }
    }
    const auto [entry, is_new] = found.try_emplace(probe.name, variables);
    std::erase_if(entry->second, [&](const std::string& variable) {
      return std::find(variables.begin(), variables.end(), variable) == variables.end();
    });
  }
  std::vector<std::string> lines;
  lines.reserve(found.size());
  for (const auto& [name, variables] : found)
    lines.push_back(variables.empty() ? name : name + " " + join(variables, " "));
  return lines;
}

}  // namespace spile::sema
