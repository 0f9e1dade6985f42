#include "base/listener.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/diagnostics.hpp"
#include "base/text.hpp"

namespace spile {
namespace {

constexpr const char* loopback = "127.0.0.1";

union SocketAddress {
  sockaddr_in6 ipv6;
  sockaddr_in ipv4;
  sockaddr any;
};

std::optional<SocketAddress> socket_address(const ListenAddress& address) {
  SocketAddress result{};
  if (address.is_ipv6()) {
    result.ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(address.port)};
    if (inet_pton(AF_INET6, address.host.c_str(), &result.ipv6.sin6_addr) == 1) return result;
  } else {
    result.ipv4 = {.sin_family = AF_INET, .sin_port = htons(address.port)};
    if (inet_pton(AF_INET, address.host.c_str(), &result.ipv4.sin_addr) == 1) return result;
  }
  return std::nullopt;
}

const char* advice_for(int cause) {
  if (cause == EADDRINUSE) return "stop the program that has that port, or give --metrics another";
  if (cause == EACCES) return "give --metrics a port above 1023, or run as root";
  return "give --metrics an address of this machine, or only a port";
}

}  // namespace

std::string ListenAddress::text() const {
  return is_ipv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

ListenAddress parse_metrics_address(const std::string& text) {
  const size_t colon = text.rfind(':');
  const bool has_host = colon != std::string::npos;
  const int64_t port = parse_decimal(text.substr(has_host ? colon + 1 : 0)).value_or(-1);
  ListenAddress address{has_host ? text.substr(0, colon) : loopback, static_cast<uint16_t>(port)};
  if (address.host == "localhost") address.host = loopback;
  const bool has_brackets = address.host.starts_with('[') && address.host.ends_with(']');
  if (has_brackets) address.host = address.host.substr(1, address.host.size() - 2);
  if (address.port != port || has_brackets != address.is_ipv6() || !socket_address(address)) {
    throw Error("usage", fmt::format("'{}' does not suit --metrics", text),
                "give a port up to 65535, alone or after an address in numbers: 9100, 0.0.0.0:9100 or [::1]:9100");
  }
  return address;
}

Listener::Listener(ListenAddress wanted)
    : address(std::move(wanted)),
      socket(::socket(address.is_ipv6() ? AF_INET6 : AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  SocketAddress name = socket_address(address).value_or(SocketAddress{});
  socklen_t length = sizeof name;
  // A restart must not wait for the last run's connections to time out.
  const int reuses = 1;
  if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &reuses, sizeof reuses) != 0 ||
      bind(socket.get(), &name.any, length) != 0 || listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), &name.any, &length) != 0) {
    throw system_error(fmt::format("cannot serve metrics on {}", address.text()), advice_for(errno));
  }
  address.port = ntohs(address.is_ipv6() ? name.ipv6.sin6_port : name.ipv4.sin_port);
}

}  // namespace spile
