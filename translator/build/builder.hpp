// Pass 4: generated C to something that staprun can run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/cache.hpp"
#include "elf/module_file.hpp"
#include "target/kernel_files.hpp"

namespace spile::build {

struct Job {
  std::string name;      ///< A C identifier.
  std::string script;    ///< The C.
  std::string embedded;  ///< May be empty.
  const target::Architecture* architecture = &target::own_architecture();
  std::string runtime_directory;
  std::string work_directory;               ///< Empty at the start; its path is safe in makefiles.
  std::vector<std::string> make_variables;  ///< -B
  bool use_plain_make = false;
  /// The module is to carry that of abi/keeper.h. If it will be signed, so must that be.
  bool needs_keeper = false;
  std::function<void(const std::string& path)> sign_keeper;
  /// Having to fall back on a slower way to build is an error, so that tests notice it.
  bool is_strict = false;
  /// If not, the script is built even if it was before, so that the work folder has its files.
  bool reuse_result = true;
  /// Told of slow work; an empty text means that it is over.
  std::function<void(const std::string&)> progress = [](const std::string&) {};
  /// Told what is being done and why, for -vv.
  std::function<void(const std::string&)> log = [](const std::string&) {};
};

/// Returns the bytes of the .ko.
Blob build_module(const Job& job, const target::KernelFiles& kernel, const Cache& cache);
/// Returns the bytes of an executable, for --runtime=user.
Blob build_program(const Job& job, const Cache& cache);

}  // namespace spile::build
