// Finds the files of programs and libraries, here or under the roots of the target's processes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "probes/program_image.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

struct Mapping;

/// What is not found throws an Error, so no list here is empty.
class ProgramFinder {
 public:
  explicit ProgramFinder(const TargetSettings& settings) : settings_(settings) {}

  /// By path, pattern of paths, name in $PATH or build ID. A script stands for its interpreter.
  std::vector<ProgramPath> find_programs(const std::string& given) const;
  /// The same, but one that the target's containers lack may be this machine's: it serves for its types.
  std::vector<ProgramPath> find_in_any_root(const std::string& given) const;
  ProgramPath program_of_process(int64_t pid) const;
  /// The program of -c or -x, or the only one that runs under --cgroup.
  ProgramPath target_program() const;
  /// Among those that `program` needs or, if `pid` is not 0, has loaded; or by path.
  std::vector<ProgramPath> find_libraries(const Program& program, int64_t pid, const std::string& given) const;
  ProgramPath file_of(int64_t pid, const Mapping& mapping) const;

 private:
  /// The process of -x, or those of --cgroup.
  std::vector<int> target_processes() const;
  /// The files that those run in place of the one that is now at `path`.
  std::vector<ProgramPath> replaced_files(const std::string& path) const;
  std::vector<ProgramPath> find_by_build_id(const std::string& given, const std::vector<int>& processes,
                                            std::vector<ProgramPath> candidates) const;
  std::vector<ProgramPath> find_by_pattern(const std::string& root, const std::string& given) const;
  ProgramPath first_path_to(ProgramPath path) const;
  ProgramPath path_under(const std::string& root, const std::string& path) const;
  std::optional<std::string> given_variable(const char* name) const;
  const std::vector<std::string>& roots() const;
  std::optional<ProgramPath> find_file(const std::string& root, const std::string& name) const;
  ProgramPath interpreter_or_self(ProgramPath path) const;

  const TargetSettings& settings_;
  mutable std::vector<std::string> roots_;
  mutable std::map<std::string, ProgramPath> first_paths_;
};

bool is_build_id(const std::string& text);

/// A line of /proc/PID/maps that maps a file.
struct Mapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t file_offset = 0;
  bool is_executable = false;
  std::string path;
  /// If the file has been deleted or replaced, or is outside the process's root, a link under /proc that still leads to
  /// it.
  std::string link;
};

std::vector<Mapping> mappings_of(int64_t pid);

}  // namespace spile::probes
