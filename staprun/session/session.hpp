// One run of a loaded script: the handshake, its output and messages, and its end.
#pragma once

#include <optional>
#include <vector>

#include "base/subprocess.hpp"
#include "staprun/command/target_command.hpp"
#include "staprun/command/user.hpp"
#include "staprun/images/image_server.hpp"
#include "staprun/load/control_channel.hpp"
#include "staprun/load/script.hpp"
#include "staprun/output/reporter.hpp"
#include "staprun/output/trace_output.hpp"
#include "staprun/session/input_forwarder.hpp"
#include "staprun/session/shell_commands.hpp"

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
/// Outside a session, has any signal end the wait for a stalled standard error.
void drop_messages_at_signal(Reporter& reporter, const SignalQueue& signals);

class Session {
 public:
  explicit Session(const SessionParts& parts);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  /// Returns staprun's exit status, once the script has ended and is unloaded, or was left to run.
  int run();

 private:
  void introduce();
  void follow_format();
  void take_over();
  void wait_and_dispatch();
  void handle(const Message& message);
  void start();
  void handle_start_reply(const Message& message);
  void note_running();
  void request_exit();
  void leave_running();
  void finish();

  void serve_images(bool sends_planned);
  void report_on_images();
  void send_last_images();

  void open_output();
  void catch_up_with_output();
  bool handle_signals_while_stalled();
  void handle_signals();
  void check_command();
  void run_shell_command(const std::string& line);
  void wait_for_shell_commands();

  SessionParts parts_;
  ControlChannel control_;
  std::optional<ImageServer> images_;    ///< If the script may want tables.
  std::optional<TraceOutput> output_;    ///< Once the module has said whether it is in bulk mode.
  std::optional<InputForwarder> input_;  ///< Once the probes are armed.
  std::vector<pollfd> waits_;
  ShellCommands shell_commands_;
  std::optional<User> owner_;  ///< Of a script that another staprun started for a user.
  StopRequests stops_;
  bool awaits_start_ = false;
  bool start_sent_ = false;
  bool is_running_ = false;
  bool wants_next_file_ = false;
  bool wants_to_detach_ = false;
  bool exit_sent_ = false;
  bool ended_ = false;
  bool failed_ = false;
};

}  // namespace spile::staprun
