// The kernel and the programs that a script refers to, each opened when it is first needed.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "base/cache.hpp"
#include "debuginfo/type.hpp"
#include "probes/derived_probe.hpp"
#include "target/kernel_files.hpp"

namespace spile::probes {

/// What the command line says about the things to be probed.
struct TargetSettings {
  /// Throws if there is no such kernel. Scripts that need none never call it.
  std::function<const target::KernelFiles&()> kernel_files;
  /// Throws if the kernel cannot support this part of the runtime, which a probe point needs.
  std::function<void(std::string_view, const std::string&)> require_part = [](std::string_view, const std::string&) {};
  const target::Architecture* architecture = &target::own_architecture();  ///< The kernel's.
  /// Prefixed to the paths of programs, libraries and their debug files here, but not where the script runs.
  std::string sysroot;
  std::map<std::string, std::string> variables;  ///< --sysenv
  std::optional<std::string> command;            ///< -c
  int pid = 0;                                   ///< -x
  std::optional<std::vector<int>> members;       ///< The processes of --cgroup.
  bool guru_mode = false;
  bool match_any_caller = false;  ///< -DSTAP_CALLEE_MATCHALL
  /// Told of slow, one-time work such as indexing; an empty text means that it is over.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
};

/// The opened kernel, modules and programs. Only probe families see inside it.
class Images;

class Targets {
 public:
  Targets(TargetSettings settings, const Cache& cache, Diagnostics& diagnostics);
  ~Targets();

  const TargetSettings& settings() const { return settings_; }
  Diagnostics& diagnostics() const { return diagnostics_; }
  Images& images() const { return *images_; }

  // These throw an Error with no place. An empty `module` means that of `probe`, or the kernel. In a function,
  // `probe` is null.

  /// @cast(value, type, module)
  debuginfo::ObjectPtr cast(ir::Node value, const std::string& type, const std::string& module,
                            const DerivedProbe* probe);
  /// @var(name, module), where the name may be "name@file.c".
  debuginfo::ObjectPtr global(const std::string& name, const std::string& module, const DerivedProbe* probe);
  /// @enum(name, module)
  debuginfo::ObjectPtr enumerator(const std::string& name, const std::string& module, const DerivedProbe* probe);
  /// `$NAME`, where the probe has no such variable. Null if there is no such enumerator either.
  debuginfo::ObjectPtr enumerator_as_variable(const std::string& name, const DerivedProbe& probe);
  /// The enumeration that has this name, or a constant of this name.
  debuginfo::TypePtr enumeration(const std::string& name, const std::string& module, const DerivedProbe* probe);

 private:
  TargetSettings settings_;
  Diagnostics& diagnostics_;
  std::unique_ptr<Images> images_;
};

}  // namespace spile::probes
