#include "staprun/load/control_channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "abi/control.h"

namespace spile::staprun {

bool ControlChannel::send(uint32_t type, std::string_view payload) const {
  const std::string message = std::string(bytes_of(type)).append(payload);
  while (write(descriptor_, message.data(), message.size()) < 0) {
    if (errno != EAGAIN) return false;
    pollfd writable{descriptor_, POLLOUT, 0};
    poll(&writable, 1, -1);
  }
  return true;
}

std::optional<Message> ControlChannel::receive() {
  std::array<char, sizeof(uint32_t) + STP_MAX_PAYLOAD> buffer;
  while (!closed_) {
    const ssize_t count = read(descriptor_, buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN) break;
    // A socket reports a peer that left messages unread once, ahead of the messages that the peer sent.
    if (count < 0 && (errno == EINTR || errno == ECONNRESET)) continue;
    closed_ = count <= 0;
    if (count < static_cast<ssize_t>(sizeof(uint32_t))) continue;
    Message message{0, std::string(buffer.data() + sizeof(uint32_t), buffer.data() + count)};
    std::memcpy(&message.type, buffer.data(), sizeof message.type);
    return message;
  }
  return std::nullopt;
}

}  // namespace spile::staprun
