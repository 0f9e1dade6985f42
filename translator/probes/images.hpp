// Finds and keeps the kernel, modules and programs that a script names.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "probes/kernel_images.hpp"
#include "probes/program_image.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

/// What is not found throws an Error, so no list here is empty.
class Images {
 public:
  Images(const TargetSettings& settings, const Cache& cache)
      : settings_(settings), workspace_{cache, settings.progress} {}

  Kernel& kernel();
  /// By name, by a pattern of names, or by the path of a .ko file.
  std::vector<Module*> modules(const std::string& given);
  /// The kernel, and then the modules that have been asked for.
  std::vector<KernelSpaceImage*> opened_in_kernel_space();

  /// By path, pattern of paths, or name in $PATH. A script stands for its interpreter.
  std::vector<ProgramPath> find_programs(const std::string& given) const;
  ProgramPath program_of_process(int64_t pid) const;
  /// The program of -c or -x.
  ProgramPath target_program() const;
  /// Among those that `program` needs or, if `pid` is not 0, has loaded; or by path.
  std::vector<ProgramPath> find_libraries(const Program& program, int64_t pid, const std::string& given) const;
  /// `path` as the process sees it.
  ProgramPath path_in_process(int64_t pid, const std::string& path) const;
  Program& program(const ProgramPath& path);

  Image& headers(const std::vector<std::string>& names, bool are_kernels);

 private:
  ProgramPath path_under(const std::string& root, const std::string& path) const;
  std::vector<std::string> roots() const;
  std::optional<ProgramPath> find_file(const std::string& name) const;
  ProgramPath interpreter_or_self(ProgramPath path) const;
  Module& module(const std::string& path, const std::string& given);

  const TargetSettings& settings_;
  target::Workspace workspace_;
  std::unique_ptr<Kernel> kernel_;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::string, std::unique_ptr<Program>> programs_;
  std::map<std::string, std::unique_ptr<Image>> headers_;
};

/// A line of /proc/PID/maps that maps a file.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  bool is_executable = false;
  std::string path;
};

std::vector<Mapping> mappings_of(int64_t pid);

}  // namespace spile::probes
