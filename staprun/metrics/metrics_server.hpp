// --metrics: serves a script's Prometheus file over HTTP. It has threads of its own, so no client holds up the session.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/listener.hpp"

namespace spile::staprun {

/// The procfs file of the prometheus probe.
constexpr const char* metrics_file = "__prometheus";

/// Gives the whole text afresh, or nothing and an errno.
using MetricsReader = std::function<std::optional<std::string>()>;
MetricsReader reader_of(std::string path);

class MetricsServer {
 public:
  /// Each GET of /metrics calls `read`. The threads block the signals that the caller does.
  MetricsServer(Listener listener, MetricsReader read);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  /// Drops the clients, and waits only for a read of the file that is under way.
  ~MetricsServer();

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

}  // namespace spile::staprun
