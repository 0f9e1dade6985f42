// A loaded script, whether it is a kernel module or a program.
#pragma once

#include <memory>
#include <vector>

#include "base/files.hpp"
#include "staprun/options.hpp"
#include "staprun/reporter.hpp"
#include "target/module_file.hpp"

namespace spile::staprun {

/// Its descriptors are non-blocking.
class Script {
 public:
  virtual ~Script() = default;

  virtual bool is_in_kernel() const = 0;
  /// Closes the descriptors and removes the script. Throws if it will not go, or ended badly.
  virtual void unload() = 0;

  /// Where its procfs files are; empty if it can have none.
  std::string procfs_folder;
  FileDescriptor control;
  std::vector<FileDescriptor> traces;
};

std::unique_ptr<Script> load_kernel_module(target::ModuleFile file, const Options& options, Reporter& reporter);
std::unique_ptr<Script> start_user_program(const target::ModuleFile& file, const Options& options);

}  // namespace spile::staprun
