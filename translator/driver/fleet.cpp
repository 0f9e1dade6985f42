#include "driver/fleet.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>
#include <set>

#include "abi/control.h"
#include "base/text.hpp"
#include "driver/remote_host.hpp"

namespace spile::driver {
namespace {

using Clock = std::chrono::steady_clock;
using State = RemoteHost::State;

/// The hosts start together, but those that have answered wait no longer than this for the rest.
constexpr std::chrono::seconds wait_for_stragglers{5};
constexpr int poll_milliseconds = 250;

/// ssh turns echo off to ask for a passphrase, and cannot turn it on again if it is killed there.
class TerminalKeeper {
 public:
  TerminalKeeper() : terminal_(open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC)) {
    if (tcgetattr(terminal_.get(), &settings_) != 0) terminal_.close();
  }
  void restore() const {
    if (terminal_ && tcgetpgrp(terminal_.get()) == getpgrp()) tcsetattr(terminal_.get(), TCSANOW, &settings_);
  }

 private:
  FileDescriptor terminal_;
  termios settings_{};
};

class Fleet {
 public:
  Fleet(const RunRequest& request, RemoteJob job)
      : request_(request), job_(std::move(job)), signals_(stop_signals({SIGCHLD, SIGQUIT, SIGUSR2})) {
    for (const std::string& uri : request.hosts) {
      const size_t id = hosts_.size();
      hosts_.emplace_back(uri, [this, id](std::string_view lines, bool is_errors) { deliver(id, lines, is_errors); });
    }
  }

  int run() {
    while (count(State::done) < hosts_.size()) {
      wait_for_news();
      for (RemoteHost& host : hosts_) host.advance();
      take_signals();
      if (std::exchange(wants_next_file_, false) && output_) guarded([this] { output_->switch_file(); });
      const size_t connecting = count(State::connecting);
      stop_if_asked();
      give_up_on_silent_hosts();
      if (count(State::connecting) < connecting) terminal_.restore();
      if (is_time_to_start()) start_ready_hosts();
      for (RemoteHost& host : hosts_) {
        if (const std::optional<Error> failure = host.take_failure()) print_error(*failure);
      }
    }
    return summarise();
  }

 private:
  size_t count(State state) const {
    return std::count_if(hosts_.begin(), hosts_.end(), [&](const RemoteHost& host) { return host.state() == state; });
  }

  void wait_for_news() const {
    std::vector<pollfd> waits{{signals_.descriptor(), POLLIN, 0}};
    for (const RemoteHost& host : hosts_) host.add_waits(waits);
    poll(waits.data(), waits.size(), poll_milliseconds);
  }

  /// It may run in the middle of a write, so it only takes note, and has the scripts stop.
  void take_signals() {
    while (const std::optional<SignalQueue::Signal> signal = signals_.take()) {
      if (signal->number == SIGUSR2 && !request_.relays_records) wants_next_file_ = true;
      if (signal->number == SIGUSR2 || signal->number == SIGCHLD) continue;
      stops_.note(*signal);
      for (RemoteHost& host : hosts_) {
        if (host.state() == State::running) host.stop();
      }
    }
  }

  void stop_if_asked() {
    for (RemoteHost& host : hosts_) {
      if (stops_.count() > 0 || has_failed_to_write_) host.stop();
      if (stops_.count() > 1) host.hang_up(Error("interrupted", fmt::format("did not wait for '{}'", host.uri())));
    }
  }

  void give_up_on_silent_hosts() {
    if (Clock::now() < began_ + job_.patience) return;
    for (RemoteHost& host : hosts_) {
      if (host.state() != State::connecting) continue;
      host.hang_up(Error("remote-failed",
                         fmt::format("'{}' did not answer in {} seconds", host.uri(), job_.patience.count()),
                         "check that plain ssh logs in there; STAP_REMOTE_TIMEOUT sets the limit"));
    }
  }

  bool is_time_to_start() {
    if (count(State::ready) == 0) return false;
    if (!first_answer_) first_answer_ = Clock::now();
    return count(State::connecting) == 0 || Clock::now() >= *first_answer_ + wait_for_stragglers;
  }

  void start_ready_hosts() {
    const Clock::time_point before = Clock::now();
    for (const RemoteHost& host : hosts_) {
      if (host.state() == State::ready && !builds_.contains(host.kernel()))
        builds_.emplace(host.kernel(), request_.build_for(host.kernel()));
    }
    // Nobody listened for answers meanwhile.
    began_ += Clock::now() - before;
    take_signals();
    for (size_t id = 0; id < hosts_.size() && stops_.count() == 0; id++) {
      if (hosts_[id].state() == State::ready) start(id);
    }
  }

  void open_output() {
    if (output_) return;
    output_ = request_.output_file ? RotatingOutput(*request_.output_file, request_.rotation)
                                   : RotatingOutput(OutputStream(STDOUT_FILENO, "standard output"));
    output_->watch(signals_.descriptor(), [this] {
      take_signals();
      return stops_.count() < 2;
    });
  }

  void start(size_t id) {
    RemoteHost& host = hosts_[id];
    const HostBuild& build = builds_.at(host.kernel());
    if (build.status != 0) {
      host.hang_up(Error("remote-failed", fmt::format("the script does not build for '{}', which runs Linux {}",
                                                      host.uri(), host.kernel().release)));
    } else if (!build.module) {
      host.hang_up(std::nullopt);
    } else {
      open_output();
      RemoteJob job = job_;
      job.module = *build.module;
      job.options.push_back(fmt::format("-r{}:{}", id, host.uri().substr(0, STP_REMOTE_URI_LEN - 1)));
      host.start(job);
    }
  }

  void deliver(size_t id, std::string_view lines, bool is_errors) {
    if (!is_errors && output_ && job_.wants_announcement && heard_from_.insert(id).second) {
      if (lines.starts_with(start_announcement)) lines.remove_prefix(start_announcement.size());
      guarded([this] { output_->start(); });
      if (lines.empty()) return;
    }
    const bool are_records = request_.relays_records && !is_errors;
    // A record that a lost connection cut short could pass for a whole one.
    if (are_records && !lines.ends_with('\n')) return;
    const bool has_prefixes = request_.prefixes_lines || are_records;
    const std::string prefix = has_prefixes ? fmt::format("{}: ", id) : "";
    std::string text;
    while (!lines.empty()) text.append(prefix).append(take_line(lines));
    // Another host's line must not continue this one.
    if (!text.ends_with('\n') && (hosts_.size() > 1 || is_errors)) text += '\n';
    if (is_errors || !output_) {
      write_all(STDERR_FILENO, text);
    } else {
      guarded([&] { write_lines(*output_, text); });
    }
  }

  void write_lines(RotatingOutput& output, std::string_view text) const {
    while (text.size() > output.room()) {
      const size_t room = output.room();
      size_t fitting = text.substr(0, room).rfind('\n') + 1;
      if (fitting == 0 && room == request_.rotation.file_bytes) fitting = room;
      output.write(text.substr(0, fitting));
      text.remove_prefix(fitting);
      output.switch_file();
    }
    output.write(text);
  }

  void guarded(const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      print_error(error);
      has_failed_to_write_ = true;
    }
  }

  int summarise() const {
    std::vector<std::string> failed;
    for (const RemoteHost& host : hosts_) {
      if (host.status() != 0) failed.push_back(host.uri());
    }
    if (!failed.empty() && hosts_.size() > 1) {
      print_error(Error("remote-failed",
                        fmt::format("{} of {} hosts failed: {}", failed.size(), hosts_.size(), join(failed, ", "))));
    }
    return failed.empty() && !has_failed_to_write_ ? 0 : 1;
  }

  const RunRequest& request_;
  RemoteJob job_;
  std::optional<RotatingOutput> output_;
  SignalQueue signals_;
  std::deque<RemoteHost> hosts_;
  std::map<HostKernel, HostBuild> builds_;
  Clock::time_point began_ = Clock::now();
  std::optional<Clock::time_point> first_answer_;
  StopRequests stops_;
  std::set<size_t> heard_from_;
  TerminalKeeper terminal_;
  bool wants_next_file_ = false;
  bool has_failed_to_write_ = false;
};

}  // namespace

int run_on_hosts(const RunRequest& request, const RemoteJob& job) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  return Fleet(request, job).run();
}

}  // namespace spile::driver
