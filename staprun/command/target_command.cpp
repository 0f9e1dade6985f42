#include "staprun/command/target_command.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/shell_words.hpp"
#include "base/subprocess.hpp"
#include "staprun/collector/process_tree.hpp"

namespace spile::staprun {
namespace {

constexpr int status_if_not_executable = 126;

/// The child waits stopped, not in a read, so the first system call that a probe sees it make is its execve.
[[noreturn]] void stop_then_execute(const std::string& program, std::vector<std::string> words,
                                    const CommandSetup& setup) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  restore_default_signals();
  if (setup.before_exec) setup.before_exec();
  if (!setup.outlives_staprun) prctl(PR_SET_PDEATHSIG, SIGKILL);
  kill(getpid(), SIGSTOP);
  execvp(program.c_str(), arguments.data());
  write_all(STDERR_FILENO, fmt::format("ERROR: cannot run '{}': {}\n", program, std::strerror(errno)));
  _exit(status_if_not_executable);
}

struct Invocation {
  std::string program;
  std::vector<std::string> words;
};

Invocation invocation_of(const std::string& line) {
  const std::optional<std::vector<std::string>> words = split_command(line);
  // What is not in PATH may be built into the shell.
  const std::optional<std::string> found = words ? find_program(words->front()) : std::nullopt;
  return words && found ? Invocation{*found, *words} : Invocation{"/bin/sh", {"sh", "-c", line}};
}

}  // namespace

std::string TargetCommand::program_of(const std::string& line) {
  return invocation_of(line).program;
}

TargetCommand::TargetCommand(const std::string& line, const CommandSetup& setup)
    : outlives_staprun_(setup.outlives_staprun) {
  const Invocation invocation = invocation_of(line);
  program_ = invocation.program;

  pid_ = fork();
  if (pid_ < 0) throw system_error("cannot start the -c command");
  if (pid_ == 0) stop_then_execute(program_, invocation.words, setup);
  int status = 0;
  if (waitpid(pid_, &status, WUNTRACED) == pid_ && !WIFSTOPPED(status)) wait_status_ = status;
}

TargetCommand::~TargetCommand() {
  if (try_wait() || (released_ && outlives_staprun_)) return;
  if (released_) {
    for (const ProcessFacts& member : ProcessTree(pid_).living_members()) kill(member.id, SIGTERM);
    return;
  }
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void TargetCommand::release() {
  released_ = true;
  if (!wait_status_) kill(pid_, SIGCONT);
}

std::optional<int> TargetCommand::try_wait() {
  int status = 0;
  if (!wait_status_ && waitpid(pid_, &status, WNOHANG) == pid_) wait_status_ = status;
  return wait_status_;
}

}  // namespace spile::staprun
