#include "vm/guest.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "base/diagnostics.hpp"
#include "base/rotating_output.hpp"
#include "base/text.hpp"
#include "guest/greeting.hpp"
#include "guest/link.hpp"
#include "vm/console.hpp"
#include "vm/initramfs.hpp"
#include "vm/machine.hpp"

namespace spile::vm {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int signals_that_end_the_guest = 3;
constexpr std::chrono::seconds patience_with_kvm{60};
constexpr std::chrono::seconds patience_with_emulator{900};
constexpr int poll_milliseconds = 1000;

Job job_for(const GuestRequest& request) {
  Job job{.words = request.words,
          .directory = real_path("."),
          .modules_directory = real_path(request.kernel.modules_directory()),
          .merges_errors = is_same_file(STDOUT_FILENO, STDERR_FILENO),
          .has_output_file = request.output_file.has_value(),
          .has_network = request.forwarded_port.has_value()};
  for (char** entry = environ; *entry; entry++) job.environment.emplace_back(*entry);
  return job;
}

std::string initramfs_for(const GuestRequest& request) {
  std::vector<std::string> drivers{"virtio_pci", "virtio_console", "virtiofs", "overlay"};
  if (request.scratch_disk_bytes != 0) drivers.emplace_back("virtio_blk");
  if (request.forwarded_port) drivers.emplace_back("virtio_net");
  return make_initramfs(request.kernel, drivers);
}

bool is_readable(int descriptor) {
  pollfd state{descriptor, POLLIN, 0};
  return poll(&state, 1, 0) > 0;
}

/// Carries input, output and signals between this process and the command.
class Relay {
 public:
  explicit Relay(const GuestRequest& request)
      : job_(job_for(request).encode()),
        forwards_input_(request.forwards_input),
        file_(request.output_file ? RotatingOutput(*request.output_file, {})
                                  : RotatingOutput(OutputStream(-1, "no file"))),
        signals_(stop_signals({SIGQUIT, SIGUSR2})),
        machine_(request, initramfs_for(request)),
        boot_limit_(request.use_kvm ? patience_with_kvm : patience_with_emulator) {
    for (RotatingOutput* stream : {&output_, &errors_, &file_}) {
      stream->watch(signals_.descriptor(), [this] {
        forward_signals();
        return stops_.count() < 2;
      });
    }
  }

  int run() {
    if (machine_.is_resumed()) send_job();
    while (!status_ && wait_and_dispatch()) continue;
    machine_.power_off();
    while (read_console()) continue;
    if (console_.saw_trouble()) {
      throw Error("guest-oops", "the guest's kernel reported the fault shown above",
                  "unless the script uses guru mode, this is a bug in Spile or in that kernel");
    }
    if (!status_) {
      throw Error("guest-failed",
                  std::string(has_started_ ? "the guest stopped unexpectedly" : "the guest did not boot") + ":\n" +
                      console_.last_lines() + machine_.log());
    }
    return output_.has_failed() || file_.has_failed() ? 1 : *status_;
  }

 private:
  /// False once QEMU has gone.
  bool wait_and_dispatch() {
    std::array<pollfd, 4> waits{{{signals_.descriptor(), POLLIN, 0},
                                 {machine_.console(), POLLIN, 0},
                                 {wants_input_ ? STDIN_FILENO : -1, POLLIN, 0},
                                 {machine_.port(), POLLIN, 0}}};
    if (poll(waits.data(), waits.size(), poll_milliseconds) == 0) check_for_hang();
    if (waits[0].revents != 0) forward_signals();
    if (waits[1].revents != 0) read_console();
    if (waits[2].revents != 0) forward_input();
    if (waits[3].revents == 0) return true;
    const bool is_open = frames_.read_from(machine_.port());
    while (const std::optional<Frame> frame = frames_.take()) handle(*frame);
    return is_open;
  }

  void check_for_hang() {
    if (machine_.has_lost_file_server()) {
      throw Error("guest-failed", "virtiofsd, which serves the guest its files, has ended:\n" + machine_.log());
    }
    if (has_started_ || Clock::now() < powered_on_ + boot_limit_) return;
    throw Error("guest-failed",
                fmt::format("the guest did not boot in {} seconds:\n{}{}", boot_limit_.count(), console_.last_lines(),
                            machine_.log()),
                boot_limit_ == patience_with_kvm ? "leave out --kvm, which may not work in a virtual machine" : "");
  }

  void handle(const Frame& frame) {
    switch (frame.kind) {
      case FrameKind::booted:
        // What a guest says once it has a job is not to be trusted, least of all with the cache.
        if (has_job_) break;
        // A fault in the boot must be reported by every run.
        while (is_readable(machine_.console()) && read_console()) continue;
        if (!console_.saw_trouble()) machine_.save_snapshot();
        send_job();
        break;
      case FrameKind::started: has_started_ = true; break;
      case FrameKind::wants_input:
        wants_input_ = forwards_input_;
        if (!forwards_input_) send({FrameKind::input, ""});
        break;
      case FrameKind::standard_output: deliver(output_, frame.data); break;
      case FrameKind::standard_error: deliver(errors_, frame.data); break;
      case FrameKind::file_output: deliver(file_, frame.data); break;
      case FrameKind::exit_status: status_ = frame.number(); break;
      default: break;
    }
  }

  void send_job() {
    has_job_ = true;
    Greeting greeting{.job_bytes = static_cast<uint32_t>(job_.size()), .has_new_device = machine_.plug_in_files()};
    if (getentropy(greeting.random_seed.data(), greeting.random_seed.size()) != 0)
      throw system_error("cannot get random numbers for the guest");
    clock_gettime(CLOCK_REALTIME, &greeting.time);
    write_all(machine_.port(), std::string(reinterpret_cast<const char*>(&greeting), sizeof greeting) + job_);
  }

  void deliver(RotatingOutput& stream, std::string_view bytes) {
    if (&stream == &file_ && std::exchange(awaits_announcement_, false) && bytes.starts_with(start_announcement))
      bytes.remove_prefix(start_announcement.size());
    try {
      stream.start();
      stream.write(bytes);
    } catch (const Error& error) {
      if (&stream == &errors_) return;
      print_error(error);
      send({FrameKind::signal_process, std::to_string(SIGTERM)});
    }
  }

  void send(const Frame& frame) { write_all(machine_.port(), frame.encode()); }

  void forward_input() {
    std::array<char, PIPE_BUF> buffer;
    const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    wants_input_ = false;
    send({FrameKind::input, std::string(buffer.data(), std::max<ssize_t>(count, 0))});
  }

  void forward_signals() {
    while (const std::optional<SignalQueue::Signal> signal = signals_.take()) {
      if (signal->number == SIGUSR2) continue;  // There is one output file, and no next one.
      if (!stops_.note(*signal)) continue;
      if (!has_started_ || stops_.count() >= signals_that_end_the_guest) throw Interrupted(signal->number);
      // SIGQUIT would detach staprun, and the guest would end without the end probes.
      const int number = signal->number == SIGQUIT ? SIGINT : signal->number;
      send({signal->from_terminal ? FrameKind::signal_group : FrameKind::signal_process, std::to_string(number)});
    }
  }

  bool read_console() {
    std::array<char, PIPE_BUF> buffer;
    const ssize_t count = read(machine_.console(), buffer.data(), buffer.size());
    if (count > 0) deliver(errors_, console_.feed({buffer.data(), static_cast<size_t>(count)}));
    return count > 0;
  }

  std::string job_;
  bool forwards_input_;
  RotatingOutput output_{OutputStream(STDOUT_FILENO, "standard output")};
  RotatingOutput errors_{OutputStream(STDERR_FILENO, "standard error")};
  RotatingOutput file_;
  SignalQueue signals_;
  Machine machine_;
  std::chrono::seconds boot_limit_;
  Clock::time_point powered_on_ = Clock::now();
  FrameReader frames_;
  ConsoleWatcher console_;
  bool has_job_ = false;
  bool has_started_ = false;
  bool wants_input_ = false;
  bool awaits_announcement_ = true;
  StopRequests stops_;
  std::optional<int> status_;
};

}  // namespace

int run_in_guest(const GuestRequest& request) {
  std::signal(SIGPIPE, SIG_IGN);
  // A job in the background then finds its input at an end, and is not stopped for reading it.
  std::signal(SIGTTIN, SIG_IGN);
  // QEMU would not say why it cannot have the port.
  if (request.forwarded_port) const Listener trial(*request.forwarded_port);
  return Relay(request).run();
}

}  // namespace spile::vm
