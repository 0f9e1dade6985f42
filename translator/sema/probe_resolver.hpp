// Probe points to sites, through wildcards and aliases.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "library/library.hpp"
#include "probes/pattern_tree.hpp"
#include "sema/options.hpp"

namespace spile::sema {

/// One probe point on the way from a probe to a site.
struct PathStep {
  const ast::File* file;
  const ast::ProbePoint* point;
  const ast::Alias* alias;  ///< The alias whose definition holds the point; null for the probe's own.
  std::string alias_name;
};

/// The sites that one built-in probe point resolved to.
struct Resolution {
  std::vector<PathStep> path;  ///< The probe's own point comes first.
  std::string name;            ///< pn(), if the probe's point is an alias.
  probes::DerivedProbes sites;
};

/// Notes that lead from the end of a path back to its start.
std::vector<Note> trail_of(const std::vector<PathStep>& path);

class ProbeResolver {
 public:
  ProbeResolver(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                const Options& options, Diagnostics& diagnostics)
      : library_(library), builtins_(builtins), targets_(targets), options_(options), diagnostics_(diagnostics) {}

  /// Reports each point that must resolve and does not.
  std::vector<Resolution> resolve(const ast::Probe& probe, const ast::File& file);

 private:
  using Components = std::vector<ast::Component>;
  struct AliasMatch {
    std::string name;
    Components suffix;
  };

  void resolve_list(const std::vector<ast::ProbePoint>& points, PathStep step, const Components& suffix,
                    bool is_optional);
  void resolve_point(const Components& components, bool is_optional);
  std::vector<AliasMatch> match_aliases(const Components& components, bool has_builtin_match) const;
  void expand_alias(const AliasMatch& match, bool is_optional);
  void resolve_builtin(probes::PatternTree::Match match, bool is_optional);
  Error unknown_point(const Components& components) const;
  void report(const Error& error);

  library::Library& library_;
  const probes::PatternTree& builtins_;
  probes::Targets& targets_;
  const Options& options_;
  Diagnostics& diagnostics_;

  std::vector<PathStep> path_;
  std::string name_;
  std::vector<Resolution> resolutions_;
  /// Why the first point that was allowed to fail did so, in case they all do.
  std::optional<Diagnostic> first_failure_;
  size_t expansions_ = 0;
};

}  // namespace spile::sema
