#include "driver/point_search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "probes/pattern_tree.hpp"
#include "probes/queries.hpp"

namespace spile::driver {

bool lacks_family(const std::string& pattern) {
  // `*` alone and `**` already range over the families.
  return pattern != "*" && !contains(pattern, "**") &&
         is_identifier(replace_all(replace_all(pattern, "*", "_"), ":", "_"));
}

std::string points_to_search(const std::string& pattern, library::Library& library, probes::Targets& targets) {
  const std::string tracepoints = fmt::format("kernel.trace({})?", c_quote(pattern));
  if (contains(pattern, ":")) return tracepoints;
  const auto aliases = library.names(library::Kind::alias);
  const bool is_point =
      !probes::builtin_probe_points().match({{pattern}}).empty() ||
      std::ranges::any_of(aliases, [&](std::string_view name) { return probes::dotted_match(pattern, name); });
  // 'e*' means end and error, but '*end*' is also a search for what sends.
  if (is_point && !pattern.starts_with('*')) return "";

  const std::string functions = fmt::format(".function({})?", c_quote(pattern));
  std::vector<std::string> points{pattern + "?", tracepoints, "kernel" + functions};
  for (const std::string& module : probes::modules_with_function(targets, pattern))
    points.push_back(fmt::format("module({}){}", c_quote(module), functions));
  if (targets.settings().command || targets.settings().pid != 0) points.push_back("process" + functions);
  for (const std::string_view name : aliases) {
    const std::string alias(name);
    if (!alias.starts_with('_') && (glob_match(pattern, alias) || glob_match("*." + pattern, alias)))
      points.push_back(alias + "?");
  }
  return join(points, ", ");
}

}  // namespace spile::driver
