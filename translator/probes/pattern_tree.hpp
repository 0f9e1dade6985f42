// The built-in probe points, and the families that resolve them.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "probes/derived_probe.hpp"

namespace spile::probes {

class Targets;

/// A probe point that matched a built-in pattern: no alias, brace or wildcard is left in its components' names.
struct Request {
  struct Component {
    std::string name;
    std::variant<std::monostate, int64_t, std::string> argument;
  };

  bool has(std::string_view name) const;
  /// Nothing if there is no such component, or its argument is missing or of the other type.
  std::optional<int64_t> number(std::string_view name) const;
  std::optional<std::string> text(std::string_view name) const;
  /// Nothing if there is no such number. Throws an Error with `tag` if it is out of range.
  std::optional<int64_t> number_within(std::string_view name, int64_t lowest, int64_t highest, const char* tag) const;
  /// As a script would write it.
  std::string point() const;

  std::vector<Component> components;
  Location where;
  /// It has a `?` or came from a wildcard. Then nobody sees why it failed, so skip any slow search for the reason.
  bool is_optional = false;
};

/// Returns at least one site, or throws an Error with no place that says what was searched and what to try.
using Resolver = std::function<DerivedProbes(const Request&, Targets&)>;

enum class Needs { nothing, kernel };

class PatternTree {
 public:
  /// A pattern reads like `timer.ms(long).randomize(long)` or `kernel.function(string)`.
  void add(const std::string& pattern, Resolver resolver, Needs needs = Needs::kernel);

  /// What `add_patterns` adds resolves to sites of this family.
  void add_family(const ir::Family& family, void (*add_patterns)(PatternTree&));

  struct Match {
    Request request;
    const Resolver* resolver;
    Needs needs;
    std::string_view part;  ///< May be empty.
  };

  /// Every pattern that the components fit. Their names may hold `*`, and `**` which also crosses dots.
  std::vector<Match> match(const std::vector<Request::Component>& components) const;
  /// Sorted.
  std::vector<std::string> patterns() const;

 private:
  struct Entry {
    std::vector<Request::Component> shape;
    Resolver resolver;
    Needs needs;
    std::string_view part;
  };
  std::string_view part_being_added_;
  std::map<std::string, Entry> entries_;
};

/// Whether dotted names fit a dotted pattern, in which `*` stays within a component and `**` does not.
bool dotted_match(std::string_view pattern, std::string_view name);

/// Every family's patterns.
const PatternTree& builtin_probe_points();

}  // namespace spile::probes
