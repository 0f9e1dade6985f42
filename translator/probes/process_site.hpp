// What the process families share: which processes and files a probe point means.
#pragma once

#include <array>

#include "probes/images.hpp"
#include "probes/pattern_tree.hpp"

namespace spile::probes {

inline constexpr std::array process_prefixes = {"process", "process(string)", "process(long)"};

/// That of process(PID); otherwise 0.
int64_t pid_of(const Request& request);
/// The programs of process("PATH"), process(PID) or a bare process.
std::vector<ProgramPath> programs_of(const Request& request, Targets& targets);

/// A file to put probes in, and the processes in which they count.
struct ProbedFile {
  Program* file;
  /// For a library: the program that must be running. Empty for any.
  std::string process;
  int64_t pid;
  /// The start of a probe point that names just this.
  std::string point;
};

/// The programs, or with .library their libraries.
std::vector<ProbedFile> files_of(const Request& request, Targets& targets);

/// `point` continues that of the file.
ir::Site uprobe_site(const ProbedFile& probed, uint64_t address, const std::string& point, bool may_be_refused);

/// How far a running process has moved the file from its link-time addresses.
uint64_t load_bias(const Program& program, int64_t pid);

}  // namespace spile::probes
