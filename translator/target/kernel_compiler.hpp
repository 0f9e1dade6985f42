// The compiler for a kernel's modules.
#pragma once

#include <string>
#include <vector>

#include "target/kernel_files.hpp"

namespace spile::target {

struct KernelCompiler {
  std::string wanted;          ///< What the kernel was built with, such as "gcc-10".
  std::string program;         ///< The nearest to that in PATH; empty if there is none.
  bool is_substitute = false;  ///< It is known to be another version.
  std::vector<std::string> make_variables;
};

KernelCompiler choose_compiler(const KernelFiles& kernel);

/// The name of gcc, or of one of binutils, that serves an architecture here.
std::string tool_for(const Architecture& architecture, const std::string& tool);

}  // namespace spile::target
