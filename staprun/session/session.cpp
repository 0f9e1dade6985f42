#include "staprun/session/session.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/text.hpp"
#include "staprun/load/host_facts.hpp"
#include "staprun/output/records.hpp"

namespace spile::staprun {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto patience_with_shell_commands = 5s;
constexpr auto patience_with_last_images = 10s;
constexpr int max_messages_between_polls = 256;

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

int milliseconds_until(Clock::time_point deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::max(left, 0ms).count());
}

}  // namespace

std::vector<int> session_signals() {
  return stop_signals({SIGCHLD, SIGQUIT, SIGUSR2, SIGXFSZ});
}

void drop_messages_at_signal(Reporter& reporter, const SignalQueue& signals) {
  reporter.watch(signals.descriptor(), [] { return false; });
}

Session::Session(const SessionParts& parts) : parts_(parts), control_(parts.script.control.get()) {
  parts_.images.receiver = parts.script.image_receiver;
  if (parts.script.sends_stacks()) parts_.images.names = std::make_shared<FunctionNames>();
  if (parts.options.record_form() != STP_FORM_TEXT) parts.reporter.keep_records();
  parts.reporter.watch(parts.signals.descriptor(), [this] { return handle_signals_while_stalled(); });
  // Messages keep their place in the output if they share its reader. Otherwise they must not hold it up.
  parts.reporter.set_waiting(!parts.output.file && is_same_file(parts.output.descriptor, STDERR_FILENO));
}

Session::~Session() {
  drop_messages_at_signal(parts_.reporter, parts_.signals);
  parts_.reporter.set_waiting(stops_.count() < 2);
  parts_.reporter.flush();
}

int Session::run() {
  if (parts_.options.action == Action::attach) {
    take_over();
  } else {
    introduce();
  }
  const auto may_detach = [this] { return wants_to_detach_ && is_running_ && !exit_sent_; };
  while (!ended_ && !control_.is_closed() && !may_detach()) wait_and_dispatch();
  if (may_detach() && !ended_) {
    leave_running();
  } else {
    finish();
  }
  return failed_ || parts_.reporter.saw_error() ? 1 : 0;
}

void Session::introduce() {
  send_host_facts(control_, {parts_.options, parts_.user, parts_.script.is_in_kernel()});
  serve_images(true);
  control_.send(STP_READY);
}

/// A script that has started keeps its format.
void Session::follow_format() {
  Format format = Format::text;
  for (const Format typed : {Format::json, Format::ctf}) {
    const stp_record_form_message form{record_form_for(typed)};
    if (parts_.options.format == typed) control_.send(STP_RECORD_FORM, bytes_of(form));
    if (parts_.script.has_record_form(record_form_for(typed))) format = typed;
  }
  if (parts_.options.format.value_or(parts_.output.profiles.any() ? Format::text : format) != format) {
    throw Error("other-format", fmt::format("'{}' was started with --format={}", parts_.script.name, name_of(format)),
                "attach to it with no --format, --flamegraph or --pprof");
  }
  parts_.output.format = format;
  parts_.output.joins_late = true;
  parts_.output.keep_standard_output_for_json();
  if (format != Format::text) parts_.reporter.keep_records();
}

void Session::take_over() {
  if (!control_.send(STP_IS_UNREAD)) parts_.output.earlier = Earlier::keep;
  follow_format();
  open_output();
  if (!control_.send(STP_ATTACH)) {
    throw system_error(fmt::format("cannot attach to '{}'", parts_.script.name),
                       "if another tracer built the module, attach with that one's staprun");
  }
  // Messages from while nobody listened come first, but must wait for the output that came before them.
  std::vector<Message> backlog;
  std::optional<Message> message;
  while ((message = control_.receive()) && message->type != STP_ATTACH) backlog.push_back(*message);
  const auto state = message ? message->as<stp_attach_message>() : std::nullopt;
  if (!state) throw Error("bad-reply", fmt::format("'{}' did not answer the request to attach", parts_.script.name));

  // Its system() calls, those in the backlog too, must not run as whoever attaches.
  for (const Message& earlier : backlog) {
    const auto owner = earlier.type == STP_OWNER ? earlier.as<stp_owner_message>() : std::nullopt;
    if (owner) parts_.user = &owner_.emplace(User::with_id(owner->uid));
    const auto start = earlier.type == STP_RECORDS_START ? earlier.as<stp_records_start_message>() : std::nullopt;
    if (start && output_) output_->write(start_record(*start));
  }
  parts_.script.is_ours_to_unload = true;
  handle(*message);
  start_sent_ = state->has_started != 0;
  serve_images(false);
  if (start_sent_) {
    if (output_) output_->start();
    note_running();
  } else {
    send_host_facts(control_, {parts_.options, parts_.user, true, true});
  }
  for (const Message& earlier : backlog) handle(earlier);
}

void Session::wait_and_dispatch() {
  waits_.clear();
  if (output_) output_->add_waits(waits_);
  const size_t files = waits_.size();
  waits_.push_back({parts_.signals.descriptor(), POLLIN, 0});
  waits_.push_back({control_.descriptor(), POLLIN, 0});
  waits_.push_back({input_ && !exit_sent_ ? input_->descriptor() : -1, POLLIN, 0});
  waits_.push_back({images_ ? images_->descriptor() : -1, POLLIN, 0});
  waits_.push_back({parts_.reporter.stalled_descriptor(), POLLOUT, 0});
  const auto deadline = output_ ? output_->deadline() : std::nullopt;
  poll(waits_.data(), waits_.size(), deadline ? milliseconds_until(*deadline) : -1);

  parts_.reporter.flush();
  if (output_) output_->transfer(waits_);
  if (waits_[files].revents != 0) handle_signals();
  if (output_ && std::exchange(wants_next_file_, false)) {
    output_->catch_up();
    output_->switch_files();
  }
  if (input_ && waits_[files + 2].revents != 0) input_->forward();
  if (images_ && waits_[files + 3].revents != 0) {
    images_->take_news();
    report_on_images();
    start();
  }
  for (int count = 0; waits_[files + 1].revents != 0 && count < max_messages_between_polls; count++) {
    const std::optional<Message> message = control_.receive();
    if (!message) break;
    handle(*message);
  }
  if (output_) output_->write_messages();
}

void Session::handle(const Message& message) {
  switch (message.type) {
    case STP_TRANSPORT:
      awaits_start_ = true;
      start();
      break;
    case STP_START: handle_start_reply(message); break;
    case STP_REQUEST_EXIT:
      // With -L, the end probes wait for whoever attaches.
      if (!parts_.options.detaches) request_exit();
      break;
    case STP_INPUT:
      if (!input_) input_.emplace(control_, message.payload[0]);
      input_->resume();
      break;
    case STP_OWNER:
    case STP_RECORDS_START: break;  // take_over() has seen these.
    case STP_IMAGES_WANTED:
      if (images_) images_->send_wanted();
      break;
    case STP_EXIT: ended_ = exit_sent_ = true; break;
    case STP_ATTACH:
      if (const auto state = message.as<stp_attach_message>(); state && output_) {
        output_->resume_after(state->last_sequence);
      }
      break;
    case STP_OOB_DATA:
      catch_up_with_output();
      parts_.reporter.relay(message.text());
      break;
    case STP_SYSTEM:
      catch_up_with_output();
      run_shell_command(message.text());
      break;
    default:
      parts_.reporter.warning(fmt::format("ignoring a message of unknown type {} from the script", message.type));
  }
}

void Session::serve_images(bool sends_planned) {
  if (parts_.images.needs.names || parts_.images.tables_socket >= 0) {
    images_.emplace(control_.descriptor(), parts_.images, sends_planned);
  }
}

void Session::report_on_images() {
  if (images_) images_->report(parts_.reporter);
}

/// The end probes may name addresses in images that were met a moment ago. The probes are off meanwhile.
void Session::send_last_images() {
  if (!images_ || (!parts_.script.is_in_kernel() && !parts_.images.receiver)) return;
  const Clock::time_point deadline = Clock::now() + patience_with_last_images;
  const int earlier_signals = stops_.count();
  control_.send(STP_STOP);
  images_->send_wanted();
  while (start_sent_ && !images_->is_idle() && stops_.count() == earlier_signals) {
    std::array<pollfd, 2> waits{{{images_->descriptor(), POLLIN, 0}, {parts_.signals.descriptor(), POLLIN, 0}}};
    if (poll(waits.data(), waits.size(), milliseconds_until(deadline)) == 0) break;
    images_->take_news();
    handle_signals();
  }
  images_->close();
}

void Session::open_output() {
  if (output_) return;
  const bool is_bulk = parts_.script.is_in_bulk_mode();
  output_.emplace(parts_.script.traces, parts_.output, is_bulk, parts_.reporter, [this] { request_exit(); });
  if (parts_.images.names) {
    const auto identify = [this](int file) {
      if (parts_.images.receiver) return parts_.images.receiver->key_of(file);
      return parts_.script.is_in_kernel() ? key_in_module(control_.descriptor(), file) : key_in_program(file);
    };
    output_->read_stacks_with(
        {parts_.images.names, parts_.images.generated, identify, parts_.options.wants_places_of_frames()});
  }
  output_->watch(parts_.signals.descriptor(), [this] { return handle_signals_while_stalled(); });
}

void Session::catch_up_with_output() {
  if (output_) output_->catch_up();
}

/// Waits for the module, and for the tables that it is to have first.
void Session::start() {
  if (!awaits_start_ || start_sent_ || (images_ && !images_->is_idle())) return;
  report_on_images();
  if (exit_sent_) return;
  start_sent_ = true;
  if (!parts_.options.detaches) open_output();
  if (const stp_namespaces_message viewer{parts_.options.namespaces_pid}; viewer.pid != 0) {
    if (!control_.send(STP_NAMESPACES_PID, bytes_of(viewer))) {
      throw system_error(fmt::format("cannot use the namespaces of process {}", viewer.pid));
    }
  }

  const stp_start_message request{parts_.command ? parts_.command->pid() : parts_.options.pid, 0};
  int cause = 0;
  {
    const InterruptibleArming interruptible;
    if (!control_.send(STP_START, bytes_of(request))) cause = errno;
  }
  handle_signals();
  if (cause == 0) return;
  if (stops_.count() == 0) parts_.reporter.error(fmt::format("cannot start the script: {}", std::strerror(cause)));
  request_exit();
}

void Session::handle_start_reply(const Message& message) {
  const int result = message.as<stp_start_message>().value_or(stp_start_message{0, -EPROTO}).result;
  if (result == 0 && output_) output_->start();
  // What the begin probes printed comes before anything that the command prints.
  catch_up_with_output();
  if (result != 0) {
    if (!parts_.reporter.saw_error() && stops_.count() == 0) {
      parts_.reporter.error(fmt::format("the script could not start: {}", std::strerror(-result)));
    }
    request_exit();
    return;
  }
  parts_.reporter.progress("the probes are armed");
  note_running();
  if (parts_.command && !exit_sent_) parts_.command->release();
}

void Session::note_running() {
  const bool stays = !parts_.options.detaches && !parts_.options.is_daemon;
  // A script that failed in a begin probe is ended here, where the user sees the status.
  if (!stays && parts_.reporter.saw_error()) request_exit();
  if (exit_sent_ || std::exchange(is_running_, true)) return;
  if (stays && parts_.script.is_in_kernel()) input_.emplace(parts_.script.procfs_folder);
  if (parts_.options.detaches) wants_to_detach_ = true;
  if (parts_.on_running) parts_.on_running();
}

void Session::request_exit() {
  if (std::exchange(exit_sent_, true)) return;
  send_last_images();
  const int cause = control_.send(STP_EXIT) ? 0 : errno;
  parts_.reporter.progress("stopping the script");
  // A script that an earlier staprun ended refuses a second EXIT, and has its reply on the way.
  if (cause == 0 || !parts_.script.is_in_kernel() || parts_.options.action == Action::attach) return;
  errno = cause;
  parts_.reporter.error(system_error("the module refused to stop"));
  ended_ = true;
}

void Session::leave_running() {
  if (output_) output_->leave();
  if (output_) output_->close();
  parts_.script.is_ours_to_unload = false;
  parts_.reporter.notice(
      fmt::format("The script runs on, detached. To read its output: staprun -A {}", parts_.script.name));
}

void Session::finish() {
  exit_sent_ = true;
  if (start_sent_) open_output();
  if (output_) output_->finish();
  if (images_) images_->close();
  report_on_images();
  for (const std::string& warning : parts_.images.generated->warnings()) parts_.reporter.warning(warning);
  parts_.script.unload();
  parts_.reporter.progress("unloaded the script");
  if (!ended_ && !parts_.reporter.saw_error()) parts_.reporter.error("the script went away before it was told to end");
  if (output_) output_->close();
  wait_for_shell_commands();
}

/// With a reader that has stalled, one Ctrl-C turns the probes off and a second abandons the output.
bool Session::handle_signals_while_stalled() {
  handle_signals();
  return stops_.count() < 2;
}

/// It may run in the middle of a write, so it leaves the output alone.
void Session::handle_signals() {
  while (const std::optional<SignalQueue::Signal> signal = parts_.signals.take()) {
    if (signal->number == SIGCHLD) {
      shell_commands_.reap();
      check_command();
    } else if (signal->number == SIGUSR2) {
      wants_next_file_ = true;
    } else if (signal->number == SIGQUIT && parts_.script.is_in_kernel() &&
               parts_.options.relayed_records == STP_FORM_TEXT) {
      wants_to_detach_ = true;
    } else {
      stops_.note(*signal);
      if (stops_.count() > 1) parts_.reporter.set_waiting(false);
      if (images_) images_->stop_waiting_for_downloads();
      request_exit();
    }
  }
}

void Session::check_command() {
  const std::optional<int> status = parts_.command ? parts_.command->try_wait() : std::nullopt;
  if (!status || exit_sent_ || wants_to_detach_) return;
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
  try {
    shell_commands_.start(line, parts_.user);
  } catch (const Error& error) {
    parts_.reporter.error(error);
  }
}

/// So that what an end probe gave to system() is done when staprun returns. A long-lived command is left to run.
void Session::wait_for_shell_commands() {
  const Clock::time_point deadline = Clock::now() + patience_with_shell_commands;
  const int earlier_signals = stops_.count();
  shell_commands_.reap();
  while (!shell_commands_.are_done() && stops_.count() == earlier_signals) {
    pollfd signal{parts_.signals.descriptor(), POLLIN, 0};
    if (poll(&signal, 1, milliseconds_until(deadline)) == 0) return;
    handle_signals();
  }
}

}  // namespace spile::staprun
