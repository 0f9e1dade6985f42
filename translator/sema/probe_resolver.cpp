#include "sema/probe_resolver.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "probes/targets.hpp"
#include "syntax/printer.hpp"

namespace spile::sema {
namespace {

constexpr size_t max_alias_depth = 200;
constexpr size_t max_expansions = 200'000;
constexpr size_t max_patterns_listed = 6;

/// Ends the whole probe, whatever `?` says.
struct Runaway {
  Diagnostic diagnostic;
};

std::vector<probes::Request::Component> to_request(const std::vector<ast::Component>& components) {
  std::vector<probes::Request::Component> result;
  for (const ast::Component& component : components) {
    result.push_back({component.name});
    if (component.argument) std::visit([&](const auto& value) { result.back().argument = value; }, *component.argument);
  }
  return result;
}

bool has_star(const std::vector<ast::Component>& components) {
  return std::any_of(components.begin(), components.end(),
                     [](const ast::Component& component) { return contains(component.name, "*"); });
}

/// A star after an alias's name stands for an event of that alias, and not for other code, or for the same event again.
bool widens_alias(const probes::Request& found, const std::vector<ast::Component>& given) {
  for (const char* variant : {"call", "inline", "exported", "callees", "callee", "nearest"}) {
    const bool is_named = std::ranges::any_of(given, [&](const ast::Component& part) { return part.name == variant; });
    if (found.has(variant) && !is_named) return true;
  }
  return false;
}

/// In the form of a built-in pattern: timer.ms(long).
std::string shape_of(const std::vector<ast::Component>& components) {
  std::vector<std::string> pieces;
  for (const ast::Component& component : components) {
    pieces.push_back(component.name);
    if (component.argument) pieces.back() += component.argument->index() == 0 ? "(long)" : "(string)";
  }
  return join(pieces, ".");
}

}  // namespace

std::vector<Note> trail_of(const std::vector<PathStep>& path) {
  std::vector<Note> trail;
  for (size_t i = path.size(); i-- > 1;) {
    trail.push_back({fmt::format("in the alias '{}', used here", path[i].alias_name), path[i - 1].point->where});
  }
  return trail;
}

std::vector<Resolution> ProbeResolver::resolve(const ast::Probe& probe, const ast::File& file) {
  expansions_ = 0;
  try {
    resolve_list(probe.points, {&file}, {}, false);
  } catch (const Runaway& runaway) {
    diagnostics_.error(runaway.diagnostic);
    path_.clear();
    resolutions_.clear();
  }
  return std::exchange(resolutions_, {});
}

void ProbeResolver::resolve_list(const std::vector<ast::ProbePoint>& points, PathStep step, const Components& suffix,
                                 bool is_optional) {
  for (const ast::ProbePoint& point : points) {
    step.point = &point;
    path_.push_back(step);
    if (++expansions_ > max_expansions || path_.size() > max_alias_depth) {
      throw Runaway{
          {"expansion-limit",
           fmt::format("aliases nest more than {} deep or expand more than {} times", max_alias_depth, max_expansions),
           path_.front().point->where, "use fewer levels of aliases"}};
    }
    Components components = point.components;
    // Only a real call returns.
    if (!suffix.empty() && components.back().name == "call" && probes::dotted_match(suffix[0].name, "return"))
      components.pop_back();
    components.insert(components.end(), suffix.begin(), suffix.end());
    const size_t count_before = resolutions_.size();
    resolve_point(components, is_optional || point.is_optional);
    path_.pop_back();
    if (point.is_sufficient && resolutions_.size() > count_before) return;
  }
}

void ProbeResolver::resolve_point(const Components& components, bool is_optional) {
  if (path_.size() == 1) first_failure_.reset();
  std::vector<probes::PatternTree::Match> builtins = builtins_.match(to_request(components));
  if (path_.size() > 1 && !has_star(path_.back().point->components)) {
    std::erase_if(builtins, [&](const auto& match) { return widens_alias(match.request, components); });
  }
  const std::vector<AliasMatch> aliases = match_aliases(components, !builtins.empty());
  if (builtins.empty() && aliases.empty()) {
    if (!is_optional) report(unknown_point(components));
    return;
  }

  // A wildcard needs only one of its matches to resolve.
  const bool is_wildcard = has_star(components);
  const size_t count_before = resolutions_.size();
  for (const AliasMatch& match : aliases) expand_alias(match, is_optional || is_wildcard);
  for (const probes::PatternTree::Match& match : builtins) resolve_builtin(match, is_optional || is_wildcard);
  if (is_wildcard && !is_optional && resolutions_.size() == count_before) {
    Diagnostic none{"no-match", fmt::format("nothing that '{}' matches can be probed here", syntax::print(components))};
    if (first_failure_) {
      none.notes.push_back({"for instance: " + first_failure_->message, first_failure_->where});
      none.hint = first_failure_->hint;
    }
    report(Error(none));
  }
}

std::vector<ProbeResolver::AliasMatch> ProbeResolver::match_aliases(const Components& components,
                                                                    bool has_builtin_match) const {
  std::vector<AliasMatch> matches;
  const auto is_extended = [&](std::string_view name) {
    return std::any_of(matches.begin(), matches.end(), [&](const AliasMatch& longer) {
      return longer.name.starts_with(name) && (longer.name.size() == name.size() || longer.name[name.size()] == '.');
    });
  };
  // What an alias's name does not cover is its suffix. The longest name wins.
  for (auto end = components.end(); end != components.begin(); --end) {
    const Components head(components.begin(), end);
    const Components suffix(end, components.end());
    const bool is_served = has_builtin_match || (!matches.empty() && (!has_star(head) || has_star(suffix)));
    if (!suffix.empty() && is_served) break;
    const std::string pattern = syntax::print(head);
    if (!has_star(head)) {
      if (!library_.aliases(pattern).empty()) matches.push_back({pattern, suffix});
      continue;
    }
    for (const std::string_view name : library_.names(library::Kind::alias, pattern.substr(0, pattern.find('*')))) {
      if (probes::dotted_match(pattern, name) && (suffix.empty() || !is_extended(name))) {
        matches.push_back({std::string(name), suffix});
      }
    }
  }
  return matches;
}

void ProbeResolver::expand_alias(const AliasMatch& match, bool is_optional) {
  for (const auto& [file, alias] : library_.aliases(match.name)) {
    const auto is_this_alias = [alias = alias](const PathStep& step) { return step.alias == alias; };
    if (std::any_of(path_.begin(), path_.end(), is_this_alias)) {
      throw Runaway{{"alias-cycle", fmt::format("the alias '{}' expands to itself", match.name),
                     path_.back().point->where, "make one alias in the cycle name a real probe point",
                     trail_of(path_)}};
    }
    if (path_.size() == 1) name_ = match.name + (match.suffix.empty() ? "" : "." + syntax::print(match.suffix));
    resolve_list(alias->points, {file, nullptr, alias, match.name}, match.suffix, is_optional);
  }
}

void ProbeResolver::resolve_builtin(probes::PatternTree::Match match, bool is_optional) {
  match.request.where = path_.back().point->where;
  match.request.is_optional = is_optional;
  try {
    // staprun hands these to a program as messages.
    const bool is_input =
        match.request.has("write") && match.request.text("procfs").value_or("").starts_with("__stdin");
    if (match.needs == probes::Needs::kernel && !options_.backend.has_kernel && !is_input) {
      throw Error("needs-kernel", fmt::format("{} needs a kernel, and --runtime=user has none", match.request.point()),
                  "leave out --runtime=user; --vm runs the script in a guest kernel");
    }
    if (options_.backend.is_module && !match.part.empty())
      targets_.settings().require_part(match.part, match.request.point());
    resolutions_.push_back({path_, path_.size() > 1 ? name_ : "", (*match.resolver)(match.request, targets_)});
  } catch (const Error& error) {
    if (!first_failure_) first_failure_ = error.at(match.request.where);
    if (!is_optional) report(error);
  }
}

Error ProbeResolver::unknown_point(const Components& components) const {
  const std::string shape = shape_of(components);
  const std::vector<std::string> patterns = builtins_.patterns();
  NearNames near(shape);
  for (const std::string& pattern : patterns) near.consider(pattern);
  for (const std::string_view name : library_.names(library::Kind::alias)) near.consider(name);

  std::vector<std::string> related;
  for (size_t kept = components.size(); kept > 0 && related.empty(); kept--) {
    Components head(components.begin(), components.begin() + static_cast<ptrdiff_t>(kept));
    head.back().argument.reset();
    for (const std::string& pattern : patterns) {
      if (pattern.starts_with(shape_of(head)) && related.size() < max_patterns_listed) related.push_back(pattern);
    }
  }
  const std::string lists = "--dump-probe-types and --dump-probe-aliases list them all";
  return {"unknown-probe-point", fmt::format("there is no probe point '{}'", syntax::print(components)),
          near.hint(related.empty() ? lists : fmt::format("there are {}; {}", join(related, ", "), lists))};
}

void ProbeResolver::report(const Error& error) {
  Diagnostic diagnostic = error.at(path_.back().point->where);
  for (const Note& note : trail_of(path_)) diagnostic.notes.push_back(note);
  // What a standard alias stands on is not the user's to mend, so a hint about its spelling would mislead.
  const bool is_absent = diagnostic.tag == "no-match" || diagnostic.tag == "unknown-module";
  const auto alias = std::find_if(path_.begin(), path_.end(),
                                  [&](const PathStep& step) { return step.alias && library_.is_standard(*step.file); });
  if (is_absent && alias != path_.end()) {
    diagnostic.message = fmt::format("this kernel cannot serve '{}': {}", alias->alias_name, diagnostic.message);
    diagnostic.hint = "write '?' after the probe point to do without it";
  }
  diagnostic.subject = syntax::print(path_.back().point->components);
  diagnostics_.error(diagnostic);
}

}  // namespace spile::sema
