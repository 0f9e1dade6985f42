#include "server/errand.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/diagnostics.hpp"

namespace spile::server {
namespace {

/// Enough to index a kernel's debug information on a slow machine.
constexpr unsigned most_seconds = 120;

[[noreturn]] void run(const std::function<Json()>& work, int answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(most_seconds);
  // The protocol's streams are the server's alone.
  dup2(STDERR_FILENO, STDOUT_FILENO);
  dup2(Pipe().read_end.get(), STDIN_FILENO);
  try {
    _exit(write_all(answer, work().dump()) ? 0 : 1);
  } catch (...) {
    _exit(1);
  }
}

}  // namespace

Errand::Errand(const std::function<Json()>& work) {
  Pipe pipe;
  process_ = fork();
  if (process_ < 0) throw system_error("cannot start a process");
  if (process_ == 0) run(work, pipe.write_end.get());
  answer_ = std::move(pipe.read_end);
}

Errand::~Errand() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::optional<Json> Errand::result() const {
  return Json::parse(read_all(answer_.get()).value_or(""));
}

}  // namespace spile::server
