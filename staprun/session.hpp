// One run of a loaded script: the handshake, its output and messages, and its end.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "base/output_stream.hpp"
#include "base/subprocess.hpp"
#include "staprun/control_channel.hpp"
#include "staprun/image_server.hpp"
#include "staprun/input_forwarder.hpp"
#include "staprun/reporter.hpp"
#include "staprun/script.hpp"
#include "staprun/target_command.hpp"
#include "staprun/trace_merger.hpp"

namespace spile::staprun {

/// What a session works with. It borrows them all.
struct SessionParts {
  Script& script;
  OutputStream& output;
  Reporter& reporter;
  SignalQueue& signals;  ///< Must queue session_signals().
  TargetCommand* command = nullptr;
  int target_pid = 0;
  ImagePlan images;
};

std::vector<int> session_signals();

class Session {
 public:
  explicit Session(const SessionParts& parts);

  /// Returns staprun's exit status, once the script has ended and is unloaded.
  int run();

 private:
  using Clock = std::chrono::steady_clock;

  void wait_and_dispatch();
  void handle(const Message& message);
  void start();
  void handle_start_reply(const Message& message);
  void request_exit();

  void handle_signals();
  void check_command();
  void run_shell_command(const std::string& line);
  void reap_shell_commands();
  void wait_for_shell_commands();

  bool read_all_traces();
  void write_merged_output();
  void drain_output();
  void drain_to_the_end();
  void skip_gap();

  SessionParts parts_;
  ControlChannel control_;
  TraceMerger merger_;
  ImageServer images_;
  std::optional<InputForwarder> input_;  ///< Once the probes are armed.
  std::vector<pollfd> waits_;
  std::optional<Clock::time_point> gap_deadline_;
  std::vector<pid_t> shell_commands_;
  int stop_signals_ = 0;
  bool start_sent_ = false;
  bool exit_sent_ = false;
  bool ended_ = false;
  bool failed_ = false;
};

}  // namespace spile::staprun
