// What staprun arranges for a --runtime=user script that has timer.profile probes. The script does the rest.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/files.hpp"
#include "elf/module_file.hpp"
#include "staprun/collector/collector.hpp"
#include "staprun/command/target_command.hpp"
#include "staprun/options.hpp"

namespace spile::staprun {

class Sampling {
 public:
  static bool is_needed_by(const target::ModuleFile& file);

  /// Throws if there is no target, or that of -x has no sampler.
  Sampling(const Options& options, const target::ModuleFile& file);

  /// Has the command be sampled, and survive if its profiler is killed.
  CommandSetup command_setup() const;
  /// Once the script is running, and before the command is.
  void start(const TargetCommand& command);
  /// After an orderly end, asks a command that is still running to end too.
  void end_command(TargetCommand& command) const;

  bool is_outside() const { return is_outside_; }
  /// Our end of the socket on which the script asks for images' tables.
  int tables_socket() const { return tables_.first.get(); }
  /// As Command::descriptors, for the script.
  std::vector<std::pair<int, int>> script_descriptors() const;
  /// Once the script has them. If it dies, nobody must be left waiting on them.
  void close_script_descriptors();

 private:
  std::unique_ptr<SampleSource> choose_source(const std::string& program, bool takes_python);
  /// A name for the library that LD_PRELOAD can hold.
  std::string library_to_preload();
  void listen_for_samplers();

  pid_t parent_;
  bool is_outside_ = false;
  std::string library_;
  FileDescriptor library_file_;
  std::string socket_name_;
  FileDescriptor samplers_;
  std::pair<FileDescriptor, FileDescriptor> tables_;
  std::unique_ptr<Collector> collector_;
};

}  // namespace spile::staprun
