// The address of --metrics, and a socket that listens there.
#pragma once

#include <cstdint>
#include <string>

#include "base/files.hpp"

namespace spile {

struct ListenAddress {
  std::string host;  ///< In numbers, with no brackets.
  uint16_t port = 0;

  bool is_ipv6() const { return host.find(':') != std::string::npos; }
  /// As a URL has it.
  std::string text() const;
};

/// Reads [ADDRESS:]PORT, where the address is loopback by default. Throws if it is not that.
ListenAddress parse_metrics_address(const std::string& text);

struct Listener {
  /// Throws, with the cause and the fix, if the address cannot be had.
  explicit Listener(ListenAddress wanted);

  ListenAddress address;  ///< With the port that the kernel chose, if 0 was wanted.
  FileDescriptor socket;  ///< It closes on exec.
};

}  // namespace spile
