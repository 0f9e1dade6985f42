// A loaded script, whether it is a kernel module or a program.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "base/files.hpp"
#include "elf/module_file.hpp"
#include "staprun/options.hpp"
#include "staprun/output/reporter.hpp"

namespace spile::staprun {

class ImageReceiver;
class Sampling;

/// Its descriptors are non-blocking.
class Script {
 public:
  virtual ~Script() = default;

  virtual bool is_in_kernel() const = 0;
  /// Whether it was built with -b, to have a file for each CPU.
  virtual bool is_in_bulk_mode() const { return false; }
  /// Whether it has been told to write typed records of this form.
  virtual bool has_record_form(stp_record_form /*form*/) const { return false; }
  /// See abi/stack_records.h.
  virtual bool sends_stacks() const { return false; }
  /// Closes the descriptors and removes the script. Throws if it will not go, or ended badly.
  virtual void unload() = 0;

  std::string name;
  /// If not, it stays loaded when this object goes.
  bool is_ours_to_unload = true;
  /// Where its procfs files are; empty if it can have none.
  std::string procfs_folder;
  /// If set, it takes the place of a read of the prometheus probe's file. It may outlive this object.
  std::function<std::optional<std::string>()> read_metrics;
  FileDescriptor control;
  std::vector<FileDescriptor> traces;
  /// If set, the tables of images go here, and not over the control channel.
  std::shared_ptr<ImageReceiver> image_receiver;
};

std::unique_ptr<Script> load_kernel_module(target::ModuleFile file, const Options& options, Reporter& reporter);
/// `module` is a loaded script's name, or its file. The script is not yet ours to unload.
std::unique_ptr<Script> attach_to_module(const std::string& module);
/// Unloads one detached script or, for "*", all of them.
void remove_modules(const std::string& module, Reporter& reporter);
std::unique_ptr<Script> start_bpf_script(const target::ModuleFile& file, const Options& options, Reporter& reporter);
/// `sampling` is null unless the script has timer.profile probes.
std::unique_ptr<Script> start_user_program(const target::ModuleFile& file, const Options& options, Reporter& reporter,
                                           Sampling* sampling);

}  // namespace spile::staprun
