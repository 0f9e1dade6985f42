// Gathers what a script needs into an IR program: names are resolved here, and each definition is lowered once.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "ir/program.hpp"
#include "probes/targets.hpp"
#include "sema/clues.hpp"
#include "sema/probe_resolver.hpp"

namespace spile::sema {

/// What is known of the C type that a script value points to, so that `->` works on it with no @cast.
struct Pointee {
  debuginfo::ObjectPtr object;
  std::optional<size_t> result_of;  ///< Whatever this function returns; looked into only if a `->` asks.
  bool is_ambiguous = false;
  bool is_user_address = false;  ///< It came from an argument of a system call.
  /// Why there is no type, if the value came from a read that did not resolve.
  std::shared_ptr<const Diagnostic> failure;

  /// For a variable that is assigned in more than one place.
  void merge(const Pointee& other);
};

/// What a call resolves to.
struct Callee {
  std::shared_ptr<const ir::Native> native;  ///< If null, it is the routine.
  size_t routine = 0;
};

/// Who is asking for a definition.
struct Use {
  const ast::File* file;
  Location where;
  size_t routine;
  const probes::DerivedProbe* site;  ///< May be null.
};

class ProgramBuilder {
 public:
  using Functions = std::set<const ast::Function*>;

  /// Each of the `contextual` functions is lowered anew for every site that calls it.
  ProgramBuilder(library::Library& library, const probes::PatternTree& builtins, probes::Targets& targets,
                 const Options& options, Diagnostics& diagnostics, Functions contextual = {});

  /// Lowers the user's scripts and all that they need.
  void build();
  /// The functions that use $variables, and their callers. If there are any, build again with them as contextual.
  Functions contextual_functions() const;

  ir::Program& program() { return program_; }
  /// Of the program's probe with this index.
  const probes::DerivedProbe& site_of(size_t probe) const { return *sites_[probe]; }
  probes::Targets& targets() { return targets_; }
  const Options& options() const { return options_; }
  Diagnostics& diagnostics() { return diagnostics_; }
  library::Library& library() { return library_; }
  Clues& clues() { return clues_; }

  std::optional<size_t> find_global(const std::string& name, const ast::File* from, bool in_function);
  /// Fixes the global's number of keys, or throws if another use has a different one.
  void use_with_keys(size_t global, size_t key_count, const Location& where);
  bool is_known_scalar(size_t global) const;
  Pointee& global_pointee(size_t global) { return global_states_[global].pointee; }

  /// Throws if there is none.
  Callee find_function(const std::string& name, size_t arity, const Use& use);
  /// Makes a function of a %{ %} or @const in an expression. `parameters` are the names that it may use.
  size_t add_embedded_expression(const ast::EmbeddedC& code, ir::Type result,
                                 const std::vector<std::string>& parameters, const Use& use);
  /// Lowers the function now, if need be.
  debuginfo::ObjectPtr resolve(const Pointee& pointee);
  void note_needs_site(size_t routine) { needs_site_.push_back(routine); }
  bool has_contextual_functions() const { return !contextual_.empty(); }

 private:
  struct GlobalState {
    std::optional<size_t> key_count;
    Location first_use;
    bool is_declared_array = false;
    Pointee pointee;
  };
  struct FunctionState {
    library::Definition<ast::Function> definition;
    const probes::DerivedProbe* site;
    bool is_lowered = false;
    Pointee result;
  };
  using Definitions = std::vector<library::Definition<ast::Function>>;

  void use_file(const ast::File* file);
  size_t add_global(const library::Definition<ast::Global>& definition);
  void add_probe(const ast::Probe& probe, const ast::File& file);
  std::optional<size_t> add_condition(const Resolution& resolution);

  size_t add_routine(ir::Routine::Kind kind, const std::string& name, const Location& where, const Use* use);
  Definitions overloads(const std::string& name, size_t arity, const ast::File* from);
  Error unknown_function(const std::string& name, size_t arity, const ast::File* from);
  size_t add_function(const library::Definition<ast::Function>& definition, const Use* use);
  void set_embedded_body(ir::Routine& routine, const ast::EmbeddedC& code, const ast::File* file);
  void lower_function(size_t routine);
  void lower_pending_functions();

  library::Library& library_;
  probes::Targets& targets_;
  const Options& options_;
  Diagnostics& diagnostics_;
  ProbeResolver resolver_;
  Functions contextual_;

  ir::Program program_;
  Clues clues_;
  std::unordered_set<const ast::File*> used_files_;
  std::deque<const ast::File*> pending_files_;
  std::deque<std::vector<Resolution>> resolutions_;  ///< Functions may be lowered after the probe that calls them.
  std::vector<const probes::DerivedProbe*> sites_;
  std::unordered_map<const ast::Global*, size_t> global_indices_;
  std::deque<GlobalState> global_states_;
  std::map<std::pair<const ast::Function*, const probes::DerivedProbe*>, size_t> function_indices_;
  std::map<std::vector<size_t>, size_t> overload_sets_;
  std::map<std::string, size_t> embedded_expressions_;
  std::unordered_map<size_t, FunctionState> function_states_;
  std::deque<size_t> pending_functions_;
  std::vector<size_t> needs_site_;
  int resolve_depth_ = 0;
};

}  // namespace spile::sema
