#include "staprun/session/shell_commands.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"

namespace spile::staprun {

void ShellCommands::start(const std::string& line, const User* user) {
  const pid_t child = fork();
  if (child < 0) throw system_error(fmt::format("system() cannot run '{}'", line));
  if (child == 0) {
    restore_default_signals();
    if (user) user->become();
    execute({"/bin/sh", "-c", line});
    _exit(1);
  }
  running_.push_back(child);
}

void ShellCommands::reap() {
  std::erase_if(running_, [](pid_t child) { return waitpid(child, nullptr, WNOHANG) != 0; });
}

}  // namespace spile::staprun
