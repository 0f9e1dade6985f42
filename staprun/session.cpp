#include "staprun/session.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.hpp"
#include "staprun/host_facts.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;

/// A CPU may be paused between numbering a record and finishing it, but not for this long.
constexpr auto patience_with_gap = 5s;
constexpr auto patience_with_shell_commands = 5s;
/// A busy script never runs dry, and must not hold its own messages back for ever.
constexpr int max_batches_before_message = 64;
constexpr int max_messages_between_polls = 256;
constexpr size_t bulk_question_bytes = 127;

volatile std::sig_atomic_t signal_while_arming = 0;

/// The module arms its probes inside the write of START, and can notice only a signal that is not blocked.
class InterruptibleArming {
 public:
  InterruptibleArming() {
    struct sigaction note_signal {};
    note_signal.sa_handler = [](int number) { signal_while_arming = number; };
    sigemptyset(&signals_);
    for (size_t i = 0; i < numbers.size(); i++) {
      sigaction(numbers[i], &note_signal, &saved_[i]);
      sigaddset(&signals_, numbers[i]);
    }
    signal_while_arming = 0;
    sigprocmask(SIG_UNBLOCK, &signals_, nullptr);
  }
  InterruptibleArming(const InterruptibleArming&) = delete;
  InterruptibleArming& operator=(const InterruptibleArming&) = delete;

  ~InterruptibleArming() {
    sigprocmask(SIG_BLOCK, &signals_, nullptr);
    for (size_t i = 0; i < numbers.size(); i++) sigaction(numbers[i], &saved_[i], nullptr);
    if (signal_while_arming != 0) raise(signal_while_arming);
  }

 private:
  static constexpr std::array<int, 2> numbers{SIGINT, SIGTERM};
  std::array<struct sigaction, 2> saved_{};
  sigset_t signals_{};
};

std::vector<int> descriptors_of(const std::vector<FileDescriptor>& files) {
  std::vector<int> numbers;
  numbers.reserve(files.size());
  for (const FileDescriptor& file : files) numbers.push_back(file.get());
  return numbers;
}

int milliseconds_until(std::chrono::steady_clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  return static_cast<int>(std::max(left, 0ms).count());
}

}  // namespace

std::vector<int> session_signals() {
  return stop_signals({SIGCHLD, SIGQUIT, SIGXFSZ});
}

Session::Session(const SessionParts& parts)
    : parts_(parts),
      control_(parts.script.control.get()),
      merger_(descriptors_of(parts.script.traces)),
      images_(control_, parts.reporter, parts.images) {
  // With a reader that has stalled, one Ctrl-C turns the probes off and a second abandons the output.
  parts_.output.watch(parts_.signals.descriptor(), [this] {
    handle_signals();
    return stop_signals_ < 2;
  });
}

int Session::run() {
  send_host_facts(control_, parts_.script.is_in_kernel());
  images_.send_planned();
  control_.send(STP_READY);
  while (!ended_ && !control_.is_closed()) wait_and_dispatch();
  drain_to_the_end();
  parts_.script.unload();
  parts_.reporter.progress("unloaded the script");
  if (!ended_ && !parts_.reporter.saw_error()) parts_.reporter.error("the script went away before it was told to end");
  wait_for_shell_commands();
  return failed_ || parts_.reporter.saw_error() ? 1 : 0;
}

void Session::wait_and_dispatch() {
  const size_t files = merger_.file_count();
  waits_.clear();
  for (size_t file = 0; file < files; file++) waits_.push_back(merger_.wait_for(file));
  waits_.push_back({parts_.signals.descriptor(), POLLIN, 0});
  waits_.push_back({control_.descriptor(), POLLIN, 0});
  waits_.push_back({input_ && !exit_sent_ ? input_->descriptor() : -1, POLLIN, 0});
  poll(waits_.data(), waits_.size(), gap_deadline_ ? milliseconds_until(*gap_deadline_) : -1);

  for (size_t file = 0; file < files; file++) {
    if (waits_[file].revents != 0) merger_.read(file);
  }
  write_merged_output();
  if (gap_deadline_ && Clock::now() >= *gap_deadline_) {
    drain_output();
    if (gap_deadline_ && Clock::now() >= *gap_deadline_) skip_gap();
  }
  if (waits_[files].revents != 0) handle_signals();
  if (input_ && waits_[files + 2].revents != 0) input_->forward();
  for (int count = 0; waits_[files + 1].revents != 0 && count < max_messages_between_polls; count++) {
    const std::optional<Message> message = control_.receive();
    if (!message) break;
    handle(*message);
  }
}

void Session::handle(const Message& message) {
  switch (message.type) {
    case STP_TRANSPORT: start(); break;
    case STP_START: handle_start_reply(message); break;
    case STP_REQUEST_EXIT: request_exit(); break;
    case STP_IMAGES_WANTED: images_.send_wanted(); break;
    case STP_EXIT: ended_ = true; break;
    case STP_OOB_DATA:
      drain_output();
      parts_.reporter.relay(message.text());
      break;
    case STP_SYSTEM:
      drain_output();
      run_shell_command(message.text());
      break;
    default:
      parts_.reporter.warning(fmt::format("ignoring a message of unknown type {} from the script", message.type));
  }
}

void Session::start() {
  if (exit_sent_ || std::exchange(start_sent_, true)) return;
  // The records are the same in bulk mode, and staprun merges them whichever the answer is.
  control_.send(STP_BULK, std::string(bulk_question_bytes, '\0'));

  const stp_start_message request{parts_.command ? parts_.command->pid() : parts_.target_pid, 0};
  int cause = 0;
  {
    const InterruptibleArming interruptible;
    if (!control_.send(STP_START, bytes_of(request))) cause = errno;
  }
  handle_signals();
  if (cause == 0) return;
  if (stop_signals_ == 0) parts_.reporter.error(fmt::format("cannot start the script: {}", std::strerror(cause)));
  request_exit();
}

void Session::handle_start_reply(const Message& message) {
  // What the begin probes printed comes before anything that the command prints.
  drain_output();
  const int result = message.as<stp_start_message>().value_or(stp_start_message{0, -EPROTO}).result;
  if (result != 0) {
    if (!parts_.reporter.saw_error() && stop_signals_ == 0) {
      parts_.reporter.error(fmt::format("the script could not start: {}", std::strerror(-result)));
    }
    request_exit();
    return;
  }
  parts_.reporter.progress("the probes are armed");
  if (parts_.script.is_in_kernel()) input_.emplace(parts_.script.procfs_folder);
  if (parts_.command && !exit_sent_) parts_.command->release();
}

void Session::request_exit() {
  if (std::exchange(exit_sent_, true)) return;
  parts_.reporter.progress("stopping the script");
  // The end probes may name addresses in images that were met a moment ago.
  images_.send_wanted();
  if (control_.send(STP_EXIT) || !parts_.script.is_in_kernel()) return;
  parts_.reporter.error(system_error("the module refused to stop"));
  ended_ = true;
}

void Session::handle_signals() {
  while (const std::optional<SignalQueue::Signal> signal = parts_.signals.take()) {
    if (signal->number == SIGCHLD) {
      reap_shell_commands();
      check_command();
    } else {
      stop_signals_++;
      request_exit();
    }
  }
}

void Session::check_command() {
  const std::optional<int> status = parts_.command ? parts_.command->try_wait() : std::nullopt;
  if (!status || exit_sent_) return;
  failed_ = *status != 0;
  if (WIFSIGNALED(*status)) {
    parts_.reporter.warning(
        fmt::format("the -c command was killed by signal {} ({})", WTERMSIG(*status), strsignal(WTERMSIG(*status))));
  } else if (failed_) {
    parts_.reporter.warning(fmt::format("the -c command exited with status {}", WEXITSTATUS(*status)));
  }
  request_exit();
}

void Session::run_shell_command(const std::string& line) {
  const pid_t child = fork();
  if (child == 0) {
    restore_default_signals();
    execute({"/bin/sh", "-c", line});
    _exit(1);
  }
  if (child < 0) parts_.reporter.error(system_error(fmt::format("system() cannot run '{}'", line)));
  if (child > 0) shell_commands_.push_back(child);
}

void Session::reap_shell_commands() {
  std::erase_if(shell_commands_, [](pid_t child) { return waitpid(child, nullptr, WNOHANG) != 0; });
}

/// So that what an end probe gave to system() is done when staprun returns. A long-lived command is left to run.
void Session::wait_for_shell_commands() {
  exit_sent_ = true;
  const Clock::time_point deadline = Clock::now() + patience_with_shell_commands;
  const int earlier_signals = stop_signals_;
  reap_shell_commands();
  while (!shell_commands_.empty() && stop_signals_ == earlier_signals) {
    pollfd signal{parts_.signals.descriptor(), POLLIN, 0};
    if (poll(&signal, 1, milliseconds_until(deadline)) == 0) return;
    handle_signals();
  }
}

bool Session::read_all_traces() {
  bool got_any = false;
  for (size_t file = 0; file < merger_.file_count(); file++) {
    if (merger_.read(file)) got_any = true;
  }
  return got_any;
}

void Session::write_merged_output() {
  const std::string_view text = merger_.merge();
  try {
    parts_.output.write(text);
  } catch (const Error& error) {
    parts_.reporter.error(error);
    request_exit();
  }
  if (!merger_.is_waiting()) {
    gap_deadline_.reset();
  } else if (!gap_deadline_ || !text.empty()) {
    gap_deadline_ = Clock::now() + patience_with_gap;
  }
}

void Session::drain_output() {
  for (int batch = 0; batch < max_batches_before_message && read_all_traces(); batch++) write_merged_output();
}

void Session::drain_to_the_end() {
  exit_sent_ = true;
  while (true) {
    while (read_all_traces()) write_merged_output();
    if (!merger_.is_waiting()) return;
    skip_gap();
  }
}

void Session::skip_gap() {
  parts_.reporter.warning(fmt::format("{} of output never arrived", count_of(merger_.skip_gap(), "record")));
  gap_deadline_.reset();
  write_merged_output();
}

}  // namespace spile::staprun
