// Messages to and from a running script. abi/control.h has their numbers and layouts.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace spile::staprun {

struct Message {
  uint32_t type;
  std::string payload;

  /// The payload up to its first NUL, if it has one.
  std::string text() const { return payload.substr(0, payload.find('\0')); }

  /// Nothing if the payload is too short.
  template <typename Record>
  std::optional<Record> as() const {
    if (payload.size() < sizeof(Record)) return std::nullopt;
    Record record;
    std::memcpy(&record, payload.data(), sizeof record);
    return record;
  }
};

template <typename Record>
std::string_view bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

class ControlChannel {
 public:
  /// Borrows a non-blocking descriptor that keeps messages apart.
  explicit ControlChannel(int descriptor) : descriptor_(descriptor) {}

  int descriptor() const { return descriptor_; }
  /// Leaves errno set when it returns false.
  bool send(uint32_t type, std::string_view payload = {}) const;
  /// Nothing if no message is waiting.
  std::optional<Message> receive();
  bool is_closed() const { return closed_; }

 private:
  int descriptor_;
  bool closed_ = false;
};

}  // namespace spile::staprun
