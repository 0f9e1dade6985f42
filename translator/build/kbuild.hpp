// Runs one kernel's build system, and the commands that it has recorded.
#pragma once

#include <string>
#include <vector>

#include "build/tools.hpp"
#include "target/kernel_compiler.hpp"

namespace spile::build {

class Kbuild {
 public:
  Kbuild(const Job& job, const target::KernelFiles& kernel);

  /// The text of a Kbuild file for one module.
  static std::string file_for(std::string_view name, const std::vector<std::string>& stems);

  const target::KernelFiles& kernel() const { return kernel_; }
  const target::KernelCompiler& compiler() const { return compiler_; }
  /// For a cache key: all that steers the build, other than its sources.
  std::string identity() const;

  Outcome make(const std::string& directory, const std::function<void(std::string_view)>& on_output = {}) const;
  Outcome shell(const std::string& commands) const;

 private:
  const Job& job_;
  const target::KernelFiles& kernel_;
  target::KernelCompiler compiler_;
};

/// Writes an object that is already built as NAME.o, and returns the line of Kbuild that has it left alone.
std::string add_built_object(const std::string& directory, const std::string& name, std::string_view bytes);

}  // namespace spile::build
