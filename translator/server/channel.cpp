#include "server/channel.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string/predicate.hpp>

#include "base/diagnostics.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace spile::server {
namespace {

constexpr std::string_view end_of_header = "\r\n\r\n";
constexpr std::string_view length_field = "Content-Length:";
constexpr size_t longest_header = 4096;
constexpr int64_t longest_message = int64_t{256} << 20;

Error bad_header() {
  return {"bad-message", "the input is not the Language Server Protocol, or has a message of over 256 MB",
          "have an editor start 'stap --language-server'"};
}

}  // namespace

bool Channel::read() {
  std::array<char, 65536> block;
  const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
  if (count > 0) bytes_.append(block.data(), count);
  return count > 0 || (count < 0 && (errno == EINTR || errno == EAGAIN));
}

std::optional<std::string> Channel::take() {
  const size_t header_bytes = std::string_view(bytes_).substr(0, longest_header).find(end_of_header);
  if (header_bytes == std::string::npos && bytes_.size() >= longest_header) throw bad_header();
  if (header_bytes == std::string::npos) return std::nullopt;
  int64_t length = -1;
  for (const std::string& field : split(bytes_.substr(0, header_bytes), "\r\n")) {
    if (boost::istarts_with(field, length_field))
      length = parse_decimal(trim(field.substr(length_field.size()))).value_or(-1);
  }
  if (length < 0 || length > longest_message) throw bad_header();
  const size_t start = header_bytes + end_of_header.size();
  if (bytes_.size() < start + length) return std::nullopt;
  std::string message = bytes_.substr(start, length);
  bytes_.erase(0, start + length);
  return message;
}

void Channel::send(const Json& message) {
  const std::string text = message.dump();
  if (!write_all(STDOUT_FILENO, fmt::format("{} {}{}{}", length_field, text.size(), end_of_header, text)))
    throw system_error("cannot write to the editor");
}

}  // namespace spile::server
