// Process 1 of a guest whose root is ready: runs the job on its standard input, and relays for it over the port.
#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <csignal>

#include "base/diagnostics.hpp"
#include "base/subprocess.hpp"
#include "guest/greeting.hpp"
#include "guest/link.hpp"

namespace spile::vm {
namespace {

constexpr int status_if_not_found = 127;

void furnish_file_system(const Job& job) {
  mount("debug", "/sys/kernel/debug", "debugfs", 0, nullptr);
  mount("trace", "/sys/kernel/tracing", "tracefs", 0, nullptr);
  mkdir("/dev/pts", 0755);
  mount("devpts", "/dev/pts", "devpts", 0, nullptr);
  for (const auto& [link, destination] : {std::pair{"/dev/fd", "/proc/self/fd"},
                                          {"/dev/stdin", "fd/0"},
                                          {"/dev/stdout", "fd/1"},
                                          {"/dev/stderr", "fd/2"}}) {
    if (symlink(destination, link) != 0) throw system_error(std::string("cannot make ") + link);
  }
  utsname names{};
  uname(&names);
  const std::string usual_place = std::string("/lib/modules/") + names.release;
  if (real_path(usual_place) == job.modules_directory) return;
  make_directories(usual_place);
  mount(job.modules_directory.c_str(), usual_place.c_str(), nullptr, MS_BIND, nullptr);
}

void raise_loopback() {
  const FileDescriptor handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq interface {};
  std::string_view("lo").copy(interface.ifr_name, IFNAMSIZ);
  interface.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  ioctl(handle.get(), SIOCSIFFLAGS, &interface);
}

sockaddr ipv4_address(const char* text) {
  sockaddr_in address{.sin_family = AF_INET};
  inet_pton(AF_INET, text, &address.sin_addr);
  return std::bit_cast<sockaddr>(address);
}

/// With the address to which QEMU forwards, and QEMU as the way back to any client.
void raise_network_card() {
  const FileDescriptor handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto ask = [&](unsigned long request, void* argument) {
    if (ioctl(handle.get(), request, argument) != 0) throw system_error("cannot set up the network card");
  };
  ifreq interface {};
  std::string_view("eth0").copy(interface.ifr_name, IFNAMSIZ);
  interface.ifr_addr = ipv4_address("10.0.2.15");
  ask(SIOCSIFADDR, &interface);
  interface.ifr_flags = IFF_UP | IFF_RUNNING;
  ask(SIOCSIFFLAGS, &interface);
  const sockaddr anywhere = ipv4_address("0.0.0.0");
  rtentry route{.rt_dst = anywhere,
                .rt_gateway = ipv4_address("10.0.2.2"),
                .rt_genmask = anywhere,
                .rt_flags = RTF_UP | RTF_GATEWAY};
  ask(SIOCADDRT, &route);
}

FileDescriptor inherited_port() {
  fcntl(port_descriptor, F_SETFD, FD_CLOEXEC);
  fcntl(port_descriptor, F_SETFL, O_NONBLOCK);
  return FileDescriptor(port_descriptor);
}

class Agent {
 public:
  explicit Agent(const Job& job) : port_(inherited_port()) {
    Pipe input;
    std::array<Pipe, 3> pipes;
    Command command{.words = job.words,
                    .directory = job.directory,
                    .descriptors = {{STDIN_FILENO, input.read_end.get()},
                                    {STDOUT_FILENO, pipes[0].write_end.get()},
                                    {STDERR_FILENO, pipes[job.merges_errors ? 0 : 1].write_end.get()}},
                    .own_process_group = true};
    if (job.has_output_file) command.descriptors.emplace_back(output_file_descriptor, pipes[2].write_end.get());
    try {
      command_.emplace(command);
    } catch (const Error& error) {
      queue({FrameKind::standard_error, render(error.diagnostic(), "ERROR", false)});
      status_ = status_if_not_found;
    }
    input_ = std::move(input.write_end);
    for (size_t i = 0; i < pipes.size(); i++) {
      outputs_[i].pipe = std::move(pipes[i].read_end);
      fcntl(outputs_[i].pipe.get(), F_SETFL, O_NONBLOCK);
    }
    queue({FrameKind::started, ""});
    queue({FrameKind::wants_input, ""});
  }

  void run() {
    while (!status_) wait_and_dispatch();
    // One read empties a pipe. Whatever the command left running may write on, and is not waited for.
    for (Output& output : outputs_) read_output(output);
    queue({FrameKind::exit_status, std::to_string(*status_)});
    write_all(port_.get(), outgoing_);
  }

 private:
  struct Output {
    FrameKind kind;
    FileDescriptor pipe;
  };

  void wait_and_dispatch() {
    // While the host is behind, the pipes fill and the command waits, but signals still get through.
    const bool is_behind = !outgoing_.empty();
    std::vector<pollfd> waits{{port_.get(), static_cast<short>(is_behind ? POLLIN | POLLOUT : POLLIN), 0},
                              {children_.descriptor(), POLLIN, 0},
                              {pending_input_.empty() ? -1 : input_.get(), POLLOUT, 0}};
    const size_t first_output = waits.size();
    for (const Output& output : outputs_) waits.push_back({is_behind ? -1 : output.pipe.get(), POLLIN, 0});
    poll(waits.data(), waits.size(), -1);

    if ((waits[0].revents & POLLIN) != 0) frames_.read_from(port_.get());
    while (const std::optional<Frame> frame = frames_.take()) handle(*frame);
    if (waits[1].revents != 0) reap_children();
    if (waits[2].revents != 0 && write_all(input_.get(), std::exchange(pending_input_, {}))) {
      queue({FrameKind::wants_input, ""});
    }
    for (size_t i = 0; i < outputs_.size(); i++) {
      if (waits[first_output + i].revents != 0) read_output(outputs_[i]);
    }
    if (outgoing_.empty()) return;
    const ssize_t sent = write(port_.get(), outgoing_.data(), outgoing_.size());
    if (sent > 0) outgoing_.erase(0, sent);
  }

  void handle(const Frame& frame) {
    if (frame.kind == FrameKind::signal_process) kill(command_->pid(), frame.number());
    if (frame.kind == FrameKind::signal_group) kill(-command_->pid(), frame.number());
    if (frame.kind != FrameKind::input) return;
    pending_input_ = frame.data;
    if (frame.data.empty()) input_.close();
  }

  void read_output(Output& output) {
    std::array<char, 65536> buffer;
    const ssize_t count = read(output.pipe.get(), buffer.data(), buffer.size());
    if (count > 0) queue({output.kind, std::string(buffer.data(), count)});
    if (count == 0) output.pipe.close();
  }

  void reap_children() {
    while (children_.take()) continue;
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child == command_->pid()) status_ = shell_status(status);
    }
  }

  void queue(const Frame& frame) { outgoing_ += frame.encode(); }

  SignalQueue children_{{SIGCHLD}};
  FileDescriptor port_;
  FrameReader frames_;
  std::string outgoing_;
  std::optional<Subprocess> command_;
  FileDescriptor input_;
  std::string pending_input_;
  std::array<Output, 3> outputs_{{{FrameKind::standard_output}, {FrameKind::standard_error}, {FrameKind::file_output}}};
  std::optional<int> status_;
};

[[noreturn]] void serve() {
  Job job = Job::decode(read_all(STDIN_FILENO).value_or(""));
  furnish_file_system(job);
  raise_loopback();
  if (job.has_network) raise_network_card();
  clearenv();
  for (std::string& entry : job.environment) putenv(entry.data());
  std::signal(SIGPIPE, SIG_IGN);
  Agent agent(job);
  agent.run();
  // The host ends the guest once it has read everything.
  while (true) pause();
}

}  // namespace
}  // namespace spile::vm

int main() {
  try {
    spile::vm::serve();
  } catch (const std::exception& error) {
    spile::write_all(STDERR_FILENO, std::string("agent: ") + error.what() + "\n");
  }
  reboot(RB_POWER_OFF);
}
