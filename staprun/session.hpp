// One run of a loaded script: the handshake, its output and messages, and its end.
#pragma once

#include <optional>
#include <vector>

#include "base/subprocess.hpp"
#include "staprun/control_channel.hpp"
#include "staprun/image_server.hpp"
#include "staprun/input_forwarder.hpp"
#include "staprun/reporter.hpp"
#include "staprun/script.hpp"
#include "staprun/shell_commands.hpp"
#include "staprun/target_command.hpp"
#include "staprun/trace_output.hpp"
#include "staprun/user.hpp"

namespace spile::staprun {

/// What a session works with. It borrows them all.
struct SessionParts {
  Script& script;
  const Options& options;
  OutputPlan output;
  Reporter& reporter;
  SignalQueue& signals;  ///< Must queue session_signals().
  TargetCommand* command = nullptr;
  const User* user = nullptr;
  ImagePlan images;
  /// Called once the probes are armed and the output is open.
  std::function<void()> on_running;
};

std::vector<int> session_signals();

class Session {
 public:
  explicit Session(const SessionParts& parts);

  /// Returns staprun's exit status, once the script has ended and is unloaded, or was left to run.
  int run();

 private:
  void introduce();
  void take_over();
  void wait_and_dispatch();
  void handle(const Message& message);
  void start();
  void handle_start_reply(const Message& message);
  void note_running();
  void request_exit();
  void leave_running();
  void finish();

  void open_output();
  void catch_up_with_output();
  void handle_signals();
  void check_command();
  void run_shell_command(const std::string& line);
  void wait_for_shell_commands();

  SessionParts parts_;
  ControlChannel control_;
  ImageServer images_;
  std::optional<TraceOutput> output_;    ///< Once the module has said whether it is in bulk mode.
  std::optional<InputForwarder> input_;  ///< Once the probes are armed.
  std::vector<pollfd> waits_;
  ShellCommands shell_commands_;
  std::optional<User> owner_;  ///< Of a script that another staprun started for a user.
  int stop_signals_ = 0;
  bool start_sent_ = false;
  bool is_running_ = false;
  bool wants_next_file_ = false;
  bool wants_to_detach_ = false;
  bool exit_sent_ = false;
  bool ended_ = false;
  bool failed_ = false;
};

}  // namespace spile::staprun
