#include "staprun/session/daemon.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"

namespace spile::staprun {
namespace {

[[noreturn]] void wait_for_child(pid_t child, int from_child) {
  char byte = 0;
  if (read(from_child, &byte, 1) == 1) _exit(write_all(STDOUT_FILENO, std::to_string(child) + "\n") ? 0 : 1);
  int status = 0;
  _exit(waitpid(child, &status, 0) == child ? shell_status(status) : 1);
}

}  // namespace

Daemon::Daemon() {
  Pipe pipe;
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot start the daemon");
  if (child > 0) {
    pipe.write_end.close();
    wait_for_child(child, pipe.read_end.get());
  }
  to_parent_ = std::move(pipe.write_end);
}

void Daemon::go_to_background() {
  setsid();
  const FileDescriptor nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing.get(), descriptor);
  write_all(to_parent_.get(), "y");
  to_parent_.close();
}

}  // namespace spile::staprun
