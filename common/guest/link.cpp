#include "guest/link.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/cache.hpp"
#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile::vm {
namespace {

constexpr uint32_t max_frame_bytes = 1 << 20;

std::string pack_list(const std::vector<std::string>& list) {
  return pack({list.begin(), list.end()});
}

std::vector<std::string> unpack_list(std::string_view bytes) {
  const std::vector<std::string_view> parts = unpack(bytes);
  return {parts.begin(), parts.end()};
}

}  // namespace

std::string Job::encode() const {
  return pack_list({pack_list(words), pack_list(environment), directory, modules_directory, merges_errors ? "y" : "",
                    has_output_file ? "y" : "", has_network ? "y" : ""});
}

Job Job::decode(std::string_view bytes) {
  const std::vector<std::string> parts = unpack_list(bytes);
  return {unpack_list(parts.at(0)), unpack_list(parts.at(1)), parts.at(2),         parts.at(3),
          !parts.at(4).empty(),     !parts.at(5).empty(),     !parts.at(6).empty()};
}

std::string Frame::encode() const {
  const FrameHeader header{kind, static_cast<uint32_t>(data.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + data;
}

int Frame::number() const {
  return static_cast<int>(parse_integer(data).value_or(1));
}

bool FrameReader::read_from(int descriptor) {
  std::array<char, 65536> buffer;
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  if (count > 0) pending_.append(buffer.data(), count);
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

std::optional<Frame> FrameReader::take() {
  FrameHeader header{};
  if (pending_.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, pending_.data(), sizeof header);
  if (header.length > max_frame_bytes) throw Error("guest-failed", "the guest sent garbage in place of its output");
  if (pending_.size() - sizeof header < header.length) return std::nullopt;
  Frame frame{header.kind, pending_.substr(sizeof header, header.length)};
  pending_.erase(0, sizeof header + header.length);
  return frame;
}

}  // namespace spile::vm
