// Finds the files of programs and libraries, here or under another process's root.
#pragma once

#include <string>
#include <vector>

#include "probes/program_image.hpp"
#include "probes/targets.hpp"

namespace spile::probes {

/// What is not found throws an Error, so no list here is empty.
class ProgramFinder {
 public:
  explicit ProgramFinder(const TargetSettings& settings) : settings_(settings) {}

  /// By path, pattern of paths, or name in $PATH. A script stands for its interpreter.
  std::vector<ProgramPath> find_programs(const std::string& given) const;
  ProgramPath program_of_process(int64_t pid) const;
  /// The program of -c or -x.
  ProgramPath target_program() const;
  /// Among those that `program` needs or, if `pid` is not 0, has loaded; or by path.
  std::vector<ProgramPath> find_libraries(const Program& program, int64_t pid, const std::string& given) const;
  /// `path` as the process sees it.
  ProgramPath path_in_process(int64_t pid, const std::string& path) const;

 private:
  ProgramPath path_under(const std::string& root, const std::string& path) const;
  std::vector<std::string> roots() const;
  std::optional<ProgramPath> find_file(const std::string& name) const;
  ProgramPath interpreter_or_self(ProgramPath path) const;

  const TargetSettings& settings_;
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
