// The protocol's messages on standard input and output, each after a header that gives its length.
#pragma once

#include <optional>
#include <string>

#include "server/json.hpp"

namespace spile::server {

class Channel {
 public:
  /// Waits for more bytes. False at the end of the input.
  bool read();
  /// The text of the next whole message, if one has come. Throws if the framing is lost.
  std::optional<std::string> take();
  static void send(const Json& message);

 private:
  std::string bytes_;
};

}  // namespace spile::server
