// The commands that a script gives to system().
#pragma once

#include <string>
#include <vector>

#include "staprun/command/user.hpp"

namespace spile::staprun {

class ShellCommands {
 public:
  /// As `user` unless that is null. Does not wait. Throws if there can be no new process.
  void start(const std::string& line, const User* user);
  /// Forgets those that have ended.
  void reap();
  bool are_done() const { return running_.empty(); }

 private:
  std::vector<pid_t> running_;
};

}  // namespace spile::staprun
