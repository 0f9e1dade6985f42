// The kernel runtime as things to compile, and which of those a script needs.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "build/tools.hpp"
#include "target/kernel_support.hpp"

namespace spile::build {

/// The keeper of abi/keeper.h is a module by itself.
constexpr const char* keeper_unit = "linux/keeper/keeper";

/// A unit is named by the path of its source, without the ".c".
class RuntimeUnits {
 public:
  using Names = std::set<std::string>;

  /// Leaves out the parts that the kernel cannot support.
  RuntimeUnits(const RuntimeSources& sources, const target::KernelSupport& support);

  Names all() const;
  /// Those that every script needs, those that this one names, and those that the latter name.
  Names needed_for(const Job& job) const;
  /// The other units, and their symbols.
  Names outside(const Names& units) const;
  /// Whether the job needs any of the names that outside() gave. It reads none of the runtime's sources.
  static bool needs_any(const Job& job, const Names& absent);
  /// Writes the sources of the units that are several files.
  void lay_out(const std::string& runtime_directory) const;

 private:
  struct Unit {
    std::vector<std::string> stems;
    Names mentions;
  };

  std::map<std::string, Unit> units_;
  std::map<std::string, std::string> units_by_symbol_;
};

}  // namespace spile::build
