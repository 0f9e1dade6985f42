#include "base/subprocess.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

constexpr int signal_status_base = 128;
constexpr int first_spare_descriptor = 100;

/// Returns only on failure.
void become(const Command& command, pid_t parent) {
  if (command.own_process_group) setpgid(0, 0);
  restore_default_signals();
  // Move the sources out of the way first: one may be another's destination.
  std::vector<int> sources;
  sources.reserve(command.descriptors.size());
  for (const auto& [number, source] : command.descriptors) {
    sources.push_back(fcntl(source, F_DUPFD_CLOEXEC, first_spare_descriptor));
  }
  for (size_t i = 0; i < sources.size(); i++) {
    if (dup2(sources[i], command.descriptors[i].first) < 0) return;
  }
  for (const std::string& name : command.unset_variables) unsetenv(name.c_str());
  for (const auto& [name, value] : command.variables) setenv(name.c_str(), value.c_str(), 1);
  if (!command.directory.empty() && chdir(command.directory.c_str()) != 0) return;
  if (command.before_exec) command.before_exec();
  if (command.signal_on_parent_death != 0) {
    prctl(PR_SET_PDEATHSIG, command.signal_on_parent_death);
    if (getppid() != parent) _exit(1);
  }
  execute(command.words);
}

}  // namespace

void execute(const std::vector<std::string>& words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(words.at(0).c_str(), arguments.data());
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? signal_status_base + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

Subprocess::Subprocess(const Command& command) : is_group_(command.own_process_group) {
  Pipe failure;
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw system_error(fmt::format("cannot start '{}'", command.words.at(0)));
  if (pid_ == 0) {
    const int report = fcntl(failure.write_end.get(), F_DUPFD_CLOEXEC, first_spare_descriptor);
    become(command, parent);
    write_all(report, std::to_string(errno));
    _exit(1);
  }
  failure.write_end.close();
  if (const auto cause = parse_integer(read_all(failure.read_end.get()).value_or(""))) {
    wait();
    errno = static_cast<int>(*cause);
    throw system_error(fmt::format("cannot run '{}'", command.words.at(0)),
                       errno == ENOENT ? "install it, or add its folder to PATH" : "");
  }
}

Subprocess::~Subprocess() {
  send_signal(SIGKILL);
  wait();
}

void Subprocess::send_signal(int number) const {
  if (!status_) kill(is_group_ ? -pid_ : pid_, number);
}

void Subprocess::reap(int options) {
  int wait_status = 0;
  const pid_t reaped = waitpid(pid_, &wait_status, options);
  if (reaped == pid_) status_ = shell_status(wait_status);
  if (reaped < 0 && errno != EINTR) status_ = 1;
}

int Subprocess::wait() {
  while (!status_) reap(0);
  return *status_;
}

std::optional<int> Subprocess::try_wait() {
  if (!status_) reap(WNOHANG);
  return status_;
}

SignalQueue::SignalQueue(const std::vector<int>& signals) {
  sigset_t wanted;
  sigset_t before;
  sigemptyset(&wanted);
  for (const int number : signals) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    const bool under_nohup = number == SIGHUP && action.sa_handler == SIG_IGN;
    if (!under_nohup) sigaddset(&wanted, number);
  }
  sigprocmask(SIG_BLOCK, &wanted, &before);
  for (const int number : signals) {
    if (sigismember(&before, number) == 0) newly_blocked_.push_back(number);
  }
  descriptor_ = FileDescriptor(signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor_) throw system_error("cannot watch for signals");
}

SignalQueue::~SignalQueue() {
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int number : newly_blocked_) sigaddset(&blocked, number);
  sigprocmask(SIG_UNBLOCK, &blocked, nullptr);
}

std::optional<SignalQueue::Signal> SignalQueue::take() {
  signalfd_siginfo information{};
  if (read(descriptor_.get(), &information, sizeof information) != sizeof information) return std::nullopt;
  return Signal{static_cast<int>(information.ssi_signo), information.ssi_code == SI_KERNEL,
                information.ssi_code == SI_QUEUE ? information.ssi_int : 0};
}

bool StopRequests::note(const SignalQueue::Signal& signal) {
  constexpr std::chrono::seconds longest_echo{1};
  const int before = count();
  const auto now = std::chrono::steady_clock::now();
  if (signal.relayed_count > 0) {
    relayed_count_ = std::max(relayed_count_, signal.relayed_count);
  } else if (own_count_ == 0 || signal.from_terminal || now - latest_ > longest_echo) {
    own_count_++;
    latest_ = now;
  }
  return count() > before;
}

void StopRequests::relay(pid_t process, int number, int count) {
  sigqueue(process, number, {.sival_int = count});
}

std::vector<int> stop_signals(const std::vector<int>& more) {
  std::vector<int> signals = more;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) signals.push_back(number);
  return signals;
}

void restore_default_signals() {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGPIPE, SIG_DFL);
}

Outcome run_captured(Command command, const std::function<void(std::string_view)>& on_output) {
  SignalQueue signals(stop_signals());
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  Pipe output;
  command.descriptors = {{0, nothing.get()}, {1, output.write_end.get()}, {2, output.write_end.get()}};
  command.own_process_group = true;
  command.signal_on_parent_death = SIGTERM;
  Subprocess child(command);
  output.write_end.close();

  std::string text;
  std::array<char, 16384> buffer;
  while (true) {
    std::array<pollfd, 2> waits{{{output.read_end.get(), POLLIN, 0}, {signals.descriptor(), POLLIN, 0}}};
    poll(waits.data(), waits.size(), -1);
    if (const auto signal = signals.take()) throw Interrupted(signal->number);
    if (waits[0].revents == 0) continue;
    const ssize_t count = read(output.read_end.get(), buffer.data(), buffer.size());
    if (count <= 0) break;
    text.append(buffer.data(), count);
    if (on_output) on_output({buffer.data(), static_cast<size_t>(count)});
  }
  return {child.wait(), text};
}

}  // namespace spile
