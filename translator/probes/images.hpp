// Opens and keeps the kernel, modules and programs that a script names.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "probes/kernel_images.hpp"
#include "probes/program_finder.hpp"

namespace spile::probes {

/// What is not found throws an Error, so no list here is empty.
class Images {
 public:
  Images(const TargetSettings& settings, const Cache& cache)
      : settings_(settings), finder_(settings), workspace_{cache, settings.progress} {}

  Kernel& kernel();
  /// By name, by a pattern of names, or by the path of a .ko file.
  std::vector<Module*> modules(const std::string& given);
  /// The kernel, and then the modules that have been asked for.
  std::vector<KernelSpaceImage*> opened_in_kernel_space();

  const ProgramFinder& finder() const { return finder_; }
  Program& program(const ProgramPath& path);

  /// A program's headers are read as for the architecture of `near`, or the kernel's if that is null.
  Image& headers(const std::vector<std::string>& names, bool are_kernels, const Image* near = nullptr);
  /// See compile_constant().
  std::optional<int64_t> constant(const std::string& name, const std::vector<std::string>& headers, bool are_kernels);

 private:
  Module& module(const std::string& path, const std::string& given);

  const TargetSettings& settings_;
  ProgramFinder finder_;
  target::Workspace workspace_;
  std::unique_ptr<Kernel> kernel_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::string, std::unique_ptr<Program>> programs_;
  std::map<std::string, std::unique_ptr<Image>> headers_;
  std::map<std::string, std::optional<int64_t>> constants_;
};

}  // namespace spile::probes
