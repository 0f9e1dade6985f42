// The runtime, built for one kernel inside a specimen module. A kernel's first script waits only for the units that it
// uses, and the first to need another gets all the rest.
#pragma once

#include "build/kbuild.hpp"
#include "build/runtime_units.hpp"

namespace spile::build {

/// What the cache keeps.
class BuiltRuntime {
 public:
  enum Part {
    object,          ///< As kbuild takes it.
    recipe,          ///< Empty if kbuild's commands were not recognised.
    recipe_object,   ///< As the recipe takes it.
    header_failure,  ///< Why the precompiled header did not serve, if it did not.
    features,
    keeper,  ///< A whole module, or empty.
    absent,  ///< The units that are not built, and their symbols.
    part_count,
  };

  explicit BuiltRuntime(Blob blob) : blob_(std::move(blob)) {}

  std::string_view operator[](Part part) const { return unpack(blob_.bytes()).at(part); }
  RuntimeUnits::Names absent_names() const;

 private:
  Blob blob_;
};

class KernelRuntime {
 public:
  KernelRuntime(const Job& job, const Kbuild& kbuild, const Cache& cache);

  const std::string& key() const { return key_; }
  /// From the cache, or else built, with all that the job's script uses.
  BuiltRuntime provide() const;

 private:
  /// What the job needs or, after an earlier build, all the rest.
  std::string build(const BuiltRuntime* earlier) const;
  Outcome make_specimen(const std::string& directory, size_t file_count, std::string& header_failure) const;
  Error failure(const std::string& output) const;

  const Job& job_;
  const Kbuild& kbuild_;
  const Cache& cache_;
  RuntimeSources sources_;
  target::KernelSupport support_;
  std::string key_;
};

}  // namespace spile::build
