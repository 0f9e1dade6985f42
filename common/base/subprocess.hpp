// Child processes, and the signals that ask this process to stop.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace spile {

struct Command {
  std::vector<std::string> words;
  std::string directory;
  /// Pairs of (number in the child, descriptor here).
  std::vector<std::pair<int, int>> descriptors;
  std::vector<std::string> unset_variables;
  std::vector<std::pair<std::string, std::string>> variables;
  /// Shields the child from the terminal's Ctrl-C, and makes signals reach its own children too.
  bool own_process_group = false;
  /// Sent to the child if this process dies; 0 for none.
  int signal_on_parent_death = 0;
  /// Runs in the child just before exec.
  std::function<void()> before_exec;
};

/// A child that is killed and reaped if it is still running when this object goes.
class Subprocess {
 public:
  /// Throws if the program cannot be started.
  explicit Subprocess(const Command& command);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  pid_t pid() const { return pid_; }
  void send_signal(int number) const;
  /// The exit status as a shell gives it: 128 + N after signal N.
  int wait();
  std::optional<int> try_wait();

 private:
  void reap(int options);

  pid_t pid_ = -1;
  bool is_group_ = false;
  std::optional<int> status_;
};

/// Turns what waitpid reports into an exit status as a shell gives it.
int shell_status(int wait_status);
/// Replaces this process; returns only on failure, with errno set.
void execute(const std::vector<std::string>& words);

/// While one exists, the given signals are queued on a descriptor and do not act.
class SignalQueue {
 public:
  explicit SignalQueue(const std::vector<int>& signals);
  SignalQueue(const SignalQueue&) = delete;
  SignalQueue& operator=(const SignalQueue&) = delete;
  ~SignalQueue();

  struct Signal {
    int number;
    bool from_terminal;  ///< Then the whole foreground group got it.
    int relayed_count;   ///< See StopRequests::relay; otherwise 0.
  };

  int descriptor() const { return descriptor_.get(); }
  std::optional<Signal> take();

 private:
  std::vector<int> newly_blocked_;
  FileDescriptor descriptor_;
};

/// Counts how often the user has asked to stop. One request may arrive as several signals: `timeout` signals its child
/// and then the group, and stap or a wrapper passes on what the group got too.
class StopRequests {
 public:
  /// Whether this is a new request.
  bool note(const SignalQueue::Signal& signal);
  int count() const { return std::max(own_count_, relayed_count_); }
  /// Signals a process with a number of requests, which it takes in place of counting that signal.
  static void relay(pid_t process, int number, int count);

 private:
  int own_count_ = 0;
  int relayed_count_ = 0;
  std::chrono::steady_clock::time_point latest_;
};

/// SIGINT, SIGTERM and SIGHUP, followed by `more`.
std::vector<int> stop_signals(const std::vector<int>& more = {});
/// For a forked child: undoes what SignalQueue and an ignored SIGPIPE would pass on through exec.
void restore_default_signals();

/// Thrown when a stop signal arrives during run_captured, so that temporary files are removed on the way out.
struct Interrupted : std::exception {
  explicit Interrupted(int signal_number) : signal_number(signal_number) {}
  int signal_number;
};

struct Outcome {
  int status;
  std::string output;  ///< Standard output and standard error, mixed.
};

/// Runs a command to its end with no input. `on_output` sees the output as it comes.
Outcome run_captured(Command command, const std::function<void(std::string_view)>& on_output = {});

}  // namespace spile
