// The -c command: forked at once, so that the script knows its process, and held until the probes are armed.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

namespace spile::staprun {

struct CommandSetup {
  /// Runs in the child before it is held. It may set variables, or exit.
  std::function<void()> before_exec;
  bool outlives_staprun = false;
};

class TargetCommand {
 public:
  explicit TargetCommand(const std::string& line, const CommandSetup& setup = {});
  TargetCommand(const TargetCommand&) = delete;
  TargetCommand& operator=(const TargetCommand&) = delete;
  /// Kills a command that was never released, and asks one that is still running, and its descendants, to end.
  ~TargetCommand();

  /// The file that such a command would execute.
  static std::string program_of(const std::string& line);

  pid_t pid() const { return pid_; }
  /// The file that it will execute.
  const std::string& program() const { return program_; }
  void release();
  /// What waitpid reported, once the command has ended.
  std::optional<int> try_wait();

 private:
  std::string program_;
  pid_t pid_ = -1;
  bool outlives_staprun_;
  bool released_ = false;
  std::optional<int> wait_status_;
};

}  // namespace spile::staprun
