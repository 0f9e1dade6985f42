#include "vm/guest.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "base/diagnostics.hpp"
#include "base/output_stream.hpp"
#include "base/text.hpp"
#include "vm/console.hpp"
#include "vm/initramfs.hpp"
#include "vm/machine.hpp"

namespace spile::vm {
namespace {

constexpr int signals_that_end_the_guest = 3;

bool is_same_file(int one, int other) {
  struct stat first {};
  struct stat second {};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

std::string initramfs_for(const GuestRequest& request) {
  Job job{.words = request.words,
          .directory = real_path("."),
          .modules_directory = real_path(request.kernel.modules_directory()),
          .merges_errors = is_same_file(STDOUT_FILENO, STDERR_FILENO),
          .has_output_file = request.output_file.has_value()};
  for (char** entry = environ; *entry; entry++) job.environment.emplace_back(*entry);
  std::vector<std::string> drivers{"virtio_pci", "virtio_console", "virtiofs", "overlay"};
  if (request.scratch_disk_bytes != 0) drivers.emplace_back("virtio_blk");
  return make_initramfs(request.kernel, drivers, job);
}

/// Carries input, output and signals between this process and the command.
class Relay {
 public:
  explicit Relay(const GuestRequest& request)
      : forwards_input_(request.forwards_input),
        file_(request.output_file ? OutputStream(*request.output_file) : OutputStream(-1, "no file")),
        signals_(stop_signals({SIGQUIT, SIGUSR2})),
        machine_(request, initramfs_for(request)) {
    for (OutputStream* stream : {&output_, &errors_, &file_}) {
      stream->watch(signals_.descriptor(), [this] {
        forward_signals();
        return signal_count_ < 2;
      });
    }
  }

  int run() {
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
    poll(waits.data(), waits.size(), -1);
    if (waits[0].revents != 0) forward_signals();
    if (waits[1].revents != 0) read_console();
    if (waits[2].revents != 0) forward_input();
    if (waits[3].revents == 0) return true;
    const bool is_open = frames_.read_from(machine_.port());
    while (const std::optional<Frame> frame = frames_.take()) handle(*frame);
    return is_open;
  }

  void handle(const Frame& frame) {
    switch (frame.kind) {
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

  void deliver(OutputStream& stream, std::string_view bytes) {
    try {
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
      if (!has_started_ || ++signal_count_ >= signals_that_end_the_guest) throw Interrupted(signal->number);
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

  bool forwards_input_;
  OutputStream output_{STDOUT_FILENO, "standard output"};
  OutputStream errors_{STDERR_FILENO, "standard error"};
  OutputStream file_;
  SignalQueue signals_;
  Machine machine_;
  FrameReader frames_;
  ConsoleWatcher console_;
  bool has_started_ = false;
  bool wants_input_ = false;
  int signal_count_ = 0;
  std::optional<int> status_;
};

}  // namespace

int run_in_guest(const GuestRequest& request) {
  std::signal(SIGPIPE, SIG_IGN);
  // A job in the background then finds its input at an end, and is not stopped for reading it.
  std::signal(SIGTTIN, SIG_IGN);
  return Relay(request).run();
}

}  // namespace spile::vm
