// Frames on their way to the profiler, which may be slow to read them.
#pragma once

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "abi/sampler.h"

namespace spile::sampler {

class Outbox {
 public:
  /// False if there is no room. Each kind of frame leaves some for those that matter more.
  bool add(stp_sampler_message_type type, std::string_view fixed, std::string_view rest) {
    const bool is_description = type == STP_THREAD_INFO || type == STP_MAP_INFO || type == STP_SOURCE_INFO;
    const size_t limit = bytes_.size() - (type == STP_SAMPLE_INFO ? 65536 : is_description ? 1024 : 0);
    const size_t size = stp_encode_frame(bytes_.data() + length_, limit > length_ ? limit - length_ : 0, type,
                                         fixed.data(), fixed.size(), rest.data(), rest.size());
    length_ += size;
    return size != 0;
  }

  template <typename Fields>
  bool add_fields(stp_sampler_message_type type, const Fields& fields, std::string_view rest = "") {
    return add(type, {reinterpret_cast<const char*>(&fields), sizeof fields}, rest);
  }

  static std::string_view with_nul(const char* text) { return {text, std::strlen(text) + 1}; }

  /// Sends what the socket will take. False if the profiler has gone.
  bool send_to(int descriptor) {
    if (length_ == 0) return true;
    const ssize_t count = send(descriptor, bytes_.data(), length_, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0) return errno == EAGAIN || errno == EINTR;
    length_ -= count;
    std::memmove(bytes_.data(), bytes_.data() + count, length_);
    return true;
  }

  bool is_empty() const { return length_ == 0; }
  void clear() { length_ = 0; }

 private:
  size_t length_{};
  std::array<char, size_t{512} * 1024> bytes_{};
};

}  // namespace spile::sampler
