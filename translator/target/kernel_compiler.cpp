#include "target/kernel_compiler.hpp"

#include <fmt/core.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::target {

std::string tool_for(const Architecture& architecture, const std::string& tool) {
  return &architecture == &own_architecture() ? tool : fmt::format("{}-{}", architecture.triplet, tool);
}

KernelCompiler choose_compiler(const KernelFiles& kernel) {
  const std::string config = kernel.config();
  constexpr int64_t minor_digits = 10000;
  constexpr int64_t versions_tried = 10;
  const bool is_clang = config_value(config, "CONFIG_CC_IS_CLANG") == "y";
  const std::string family = is_clang ? "clang" : tool_for(*kernel.architecture, "gcc");
  const std::string number = config_value(config, is_clang ? "CONFIG_CLANG_VERSION" : "CONFIG_GCC_VERSION");
  const int64_t version = parse_integer(number).value_or(0) / minor_digits;
  KernelCompiler compiler{.wanted = fmt::format("{}-{}", family, version)};

  // Debian and Ubuntu name one version, perhaps with its target. A newer compiler takes an older one's options.
  const std::string text = config_value(config, "CONFIG_CC_VERSION_TEXT");
  const std::string named = text.substr(0, text.find(' '));
  std::vector<std::string> candidates{compiler.wanted};
  if (named.ends_with(compiler.wanted)) candidates.insert(candidates.begin(), named);
  for (int64_t step = 1; step <= versions_tried; step++)
    candidates.push_back(fmt::format("{}-{}", family, version + step));
  candidates.push_back(family);
  for (int64_t step = 1; step <= versions_tried; step++)
    candidates.push_back(fmt::format("{}-{}", family, version - step));

  if (kernel.is_foreign()) compiler.make_variables = {fmt::format("ARCH={}", kernel.architecture->kernel_folder)};
  for (const std::string& candidate : candidates) {
    if (!find_program(candidate)) continue;
    compiler.program = candidate;
    compiler.is_substitute = !candidate.ends_with(compiler.wanted) && candidate != named;
    compiler.make_variables.push_back("CC=" + candidate);
    if (kernel.is_foreign()) compiler.make_variables.push_back("CROSS_COMPILE=" + tool_for(*kernel.architecture, ""));
    if (config_value(config, "CONFIG_LD_IS_LLD") == "y") compiler.make_variables.emplace_back("LD=ld.lld");
    break;
  }
  return compiler;
}

}  // namespace spile::target
