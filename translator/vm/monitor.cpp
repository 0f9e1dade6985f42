#include "vm/monitor.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstring>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::vm {
namespace {

constexpr std::chrono::seconds patience{60};
constexpr int pause_microseconds = 2000;

Error failure(std::string_view cause) {
  return {"guest-failed", fmt::format("cannot control QEMU: {}", cause)};
}

void limit_waits(int socket) {
  const timeval limit{.tv_sec = patience.count()};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) setsockopt(socket, SOL_SOCKET, option, &limit, sizeof limit);
}

}  // namespace

Monitor::Monitor(FileDescriptor socket) : socket_(std::move(socket)) {
  limit_waits(socket_.get());
}

std::string Monitor::execute(std::string_view command, std::string_view arguments, int passed_descriptor) {
  if (!std::exchange(has_negotiated_, true)) execute("qmp_capabilities");
  send(fmt::format(R"({{"execute": "{}", "arguments": {{{}}}}})", command, arguments), passed_descriptor);
  // The other lines are a banner and events.
  while (true) {
    std::string line = read_line();
    if (line.starts_with(R"({"return")")) return line;
    if (line.starts_with(R"({"error")")) throw failure(trim(line));
  }
}

std::string Monitor::save_devices() {
  const FileDescriptor stream = start_migration("migrate");
  std::optional<std::string> state = read_all(stream.get());
  if (!state) throw failure("it does not send the guest's state");
  finish_migration();
  return std::move(*state);
}

void Monitor::load_devices(std::string_view state) {
  const FileDescriptor stream = start_migration("migrate-incoming");
  if (!write_all(stream.get(), state)) throw failure("it does not take the guest's state");
  shutdown(stream.get(), SHUT_WR);
  finish_migration();
}

void Monitor::send(std::string_view text, int passed_descriptor) {
  iovec data{const_cast<char*>(text.data()), text.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  if (passed_descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &passed_descriptor, sizeof(int));
  }
  if (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) != std::ssize(text)) throw failure("it has ended");
}

std::string Monitor::read_line() {
  while (!contains(unread_, "\n")) {
    std::array<char, 4096> buffer;
    const ssize_t count = read(socket_.get(), buffer.data(), buffer.size());
    // With a time limit, even Ctrl-Z and `fg` interrupt a read.
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw failure(count < 0 && errno == EAGAIN ? "it does not answer" : "it has ended");
    unread_.append(buffer.data(), count);
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

FileDescriptor Monitor::start_migration(std::string_view command) {
  // QEMU would touch every page of the 2 GB, where the memory's file can tell which few are in use.
  execute("migrate-set-capabilities", R"("capabilities": [{"capability": "x-ignore-shared", "state": true}])");
  auto [ours, its] = socket_pair(SOCK_STREAM);
  limit_waits(ours.get());
  execute("getfd", R"("fdname": "state")", its.get());
  execute(command, R"("uri": "fd:state")");
  return std::move(ours);
}

void Monitor::finish_migration() {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (true) {
    const std::string reply = execute("query-migrate");
    if (contains(reply, R"("status": "completed")")) return;
    if (contains(reply, R"("status": "failed")") || std::chrono::steady_clock::now() > deadline) throw failure(reply);
    usleep(pause_microseconds);
  }
}

}  // namespace spile::vm
