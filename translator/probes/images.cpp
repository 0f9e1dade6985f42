#include "probes/images.hpp"

#include <fmt/core.h>

#include "probes/header_types.hpp"

namespace spile::probes {

Kernel& Images::kernel() {
  if (!kernel_) kernel_ = std::make_unique<Kernel>(settings_.kernel_files(), workspace_);
  return *kernel_;
}

Module& Images::module(const std::string& path, const std::string& given) {
  std::unique_ptr<Module>& known = modules_[path];
  if (!known) known = std::make_unique<Module>(path, given, kernel(), workspace_);
  return *known;
}

std::vector<KernelSpaceImage*> Images::opened_in_kernel_space() {
  std::vector<KernelSpaceImage*> opened{&kernel()};
  for (const auto& [path, known] : modules_) {
    if (known) opened.push_back(known.get());
  }
  return opened;
}

std::vector<Module*> Images::modules(const std::string& given) {
  if (contains(given, "/") || target::is_module_path(given)) return {&module(real_path(given), real_path(given))};
  const std::string pattern = contains(given, "[") ? given : replace_all(given, "-", "_");
  // One that the script has named by its path stands in for an installed one.
  for (const auto& [path, known] : modules_) {
    if (known && known->name() == pattern) return {known.get()};
  }
  std::vector<Module*> found;
  NearNames near(pattern);
  for (const auto& [name, path] : kernel().module_paths()) {
    if (glob_match(pattern, name)) found.push_back(&module(path, name));
  }
  if (!found.empty()) return found;
  if (target::is_built_in(kernel().files(), pattern)) {
    throw Error("built-in-module",
                fmt::format("'{}' is built into {}, so it is not a module", given, kernel().description()),
                "write kernel in place of module(...)");
  }
  for (const auto& [name, path] : kernel().module_paths()) near.consider(name);
  throw Error("unknown-module",
              fmt::format("no module under {} matches '{}'", kernel().files().modules_directory(), given),
              near.hint("for a module that is not installed, give the path of its .ko file"));
}

Program& Images::program(const ProgramPath& path) {
  std::unique_ptr<Program>& known = programs_[path.here];
  if (!known) known = std::make_unique<Program>(path, workspace_);
  require_kernel_for(known->file(), *settings_.architecture);
  return *known;
}

Image& Images::headers(const std::vector<std::string>& names, bool are_kernels, const Image* near) {
  const target::Architecture& architecture = near ? near->architecture() : *settings_.architecture;
  std::unique_ptr<Image>& known =
      headers_[fmt::format("{}>{}", are_kernels ? "kernel" : architecture.name, join(names, ">"))];
  if (!known)
    known = compile_headers(names, are_kernels ? &settings_.kernel_files() : nullptr, architecture, workspace_);
  return *known;
}

std::optional<int64_t> Images::constant(const std::string& name, const std::vector<std::string>& headers,
                                        bool are_kernels) {
  const std::string key = fmt::format("{}>{}>{}", name, are_kernels, join(headers, ">"));
  if (!constants_.contains(key))
    constants_[key] = compile_constant(name, headers, are_kernels ? &settings_.kernel_files() : nullptr,
                                       *settings_.architecture, workspace_);
  return constants_[key];
}

}  // namespace spile::probes
