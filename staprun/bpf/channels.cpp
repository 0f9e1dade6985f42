#include "staprun/bpf/channels.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <utility>

#include "abi/control.h"

namespace spile::staprun::bpf {

std::optional<Message> Channels::receive(int milliseconds) {
  flush();
  pollfd wait{control_.get(), POLLIN, 0};
  if (poll(&wait, 1, milliseconds) <= 0) return std::nullopt;
  return ControlChannel(control_.get()).receive().value_or(Message{STP_EXIT});
}

void Channels::send(uint32_t type, std::string_view payload) {
  flush();
  const std::string message = std::string(bytes_of(type)).append(payload.substr(0, STP_MAX_PAYLOAD));
  ::send(control_.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

void Channels::warn(const std::string& text) {
  send(STP_OOB_DATA, STP_WARNING_PREFIX + text + "\n");
}

void Channels::write(std::string_view record) {
  constexpr size_t batch_bytes = 65536;
  batch_.append(bytes_of(stp_record_header{++sequence_, static_cast<uint32_t>(record.size())})).append(record);
  if (batch_.size() >= batch_bytes) flush();
}

void Channels::flush() {
  if (!batch_.empty()) write_all(trace_.get(), batch_);
  batch_.clear();
}

}  // namespace spile::staprun::bpf
