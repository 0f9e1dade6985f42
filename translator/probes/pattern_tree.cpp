#include "probes/pattern_tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::probes {
namespace {

using Component = Request::Component;
using Components = std::vector<Component>;

template <typename Value>
std::optional<Value> argument_of(const Components& components, std::string_view name) {
  for (const Component& component : components) {
    const auto* value = std::get_if<Value>(&component.argument);
    if (value && component.name == name) return *value;
  }
  return std::nullopt;
}

/// Matches wanted[i...] against shape[j...], and copies the arguments into `shape`.
bool fit(const Components& wanted, size_t i, Components& shape, size_t j) {
  if (i == wanted.size() || j == shape.size()) return i == wanted.size() && j == shape.size();
  std::string names;
  for (size_t last = j; last < shape.size(); last++) {
    names += shape[last].name;
    if (wanted[i].argument.index() == shape[last].argument.index() && dotted_match(wanted[i].name, names) &&
        fit(wanted, i + 1, shape, last + 1)) {
      shape[last].argument = wanted[i].argument;
      return true;
    }
    // `**` passes over components, but not over one that needs an argument.
    if (!contains(wanted[i].name, "**") || shape[last].argument.index() != 0) break;
    names += '.';
  }
  return false;
}

}  // namespace

bool Request::has(std::string_view name) const {
  return std::any_of(components.begin(), components.end(), [&](const Component& part) { return part.name == name; });
}

std::optional<int64_t> Request::number(std::string_view name) const {
  return argument_of<int64_t>(components, name);
}

std::optional<int64_t> Request::number_within(std::string_view name, int64_t lowest, int64_t highest,
                                              const char* tag) const {
  const std::optional<int64_t> value = number(name);
  if (!value || (*value >= lowest && *value <= highest)) return value;
  throw Error(tag, fmt::format(".{}({}) is out of range", name, *value),
              fmt::format("give a number from {} to {}", lowest, highest));
}

std::optional<std::string> Request::text(std::string_view name) const {
  return argument_of<std::string>(components, name);
}

std::string Request::point() const {
  std::vector<std::string> pieces;
  for (const Component& component : components) {
    pieces.push_back(component.name);
    if (const auto* value = std::get_if<int64_t>(&component.argument))
      pieces.back() += "(" + std::to_string(*value) + ")";
    if (const auto* value = std::get_if<std::string>(&component.argument)) pieces.back() += "(" + c_quote(*value) + ")";
  }
  return join(pieces, ".");
}

void PatternTree::add(const std::string& pattern, Resolver resolver, Needs needs) {
  Components shape;
  for (const std::string& piece : split(pattern, ".")) {
    Component component{piece.substr(0, piece.find('('))};
    if (piece.ends_with("(long)")) component.argument = int64_t{0};
    if (piece.ends_with("(string)")) component.argument = std::string();
    shape.push_back(std::move(component));
  }
  entries_[pattern] = {std::move(shape), std::move(resolver), needs, part_being_added_};
}

void PatternTree::add_family(const ir::Family& family, void (*add_patterns)(PatternTree&)) {
  part_being_added_ = family.part;
  add_patterns(*this);
  part_being_added_ = {};
}

std::vector<PatternTree::Match> PatternTree::match(const Components& components) const {
  const std::string prefix = components[0].name.substr(0, components[0].name.find('*'));
  std::vector<Match> matches;
  for (auto at = entries_.lower_bound(prefix); at != entries_.end() && at->first.starts_with(prefix); ++at) {
    Components shape = at->second.shape;
    if (fit(components, 0, shape, 0))
      matches.push_back({{std::move(shape)}, &at->second.resolver, at->second.needs, at->second.part});
  }
  return matches;
}

std::vector<std::string> PatternTree::patterns() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [pattern, entry] : entries_) names.push_back(pattern);
  return names;
}

bool dotted_match(std::string_view pattern, std::string_view name) {
  if (!contains(pattern, "*")) return pattern == name;
  // reachable[n]: the pattern so far can match the first n characters. No backtracking, so no pattern is slow.
  std::vector<char> reachable(name.size() + 1, 0);
  reachable[0] = 1;
  for (size_t i = 0; i < pattern.size(); i++) {
    if (pattern[i] == '*') {
      const bool crosses_dots = i > 0 && pattern[i - 1] == '*';
      for (size_t n = 0; n < name.size(); n++) {
        if (reachable[n] != 0 && (crosses_dots || name[n] != '.')) reachable[n + 1] = 1;
      }
      continue;
    }
    for (size_t n = name.size(); n > 0; n--) reachable[n] = name[n - 1] == pattern[i] ? reachable[n - 1] : '\0';
    reachable[0] = 0;
  }
  return reachable.back() != 0;
}

}  // namespace spile::probes
