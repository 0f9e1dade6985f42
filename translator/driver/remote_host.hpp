// One host of --remote: an ssh process with 'staprun --serve' at its far end.
#pragma once

#include <poll.h>

#include <array>
#include <functional>
#include <optional>
#include <thread>

#include "base/diagnostics.hpp"
#include "base/remote_job.hpp"
#include "base/subprocess.hpp"
#include "driver/run.hpp"

namespace spile::driver {

/// Throws if `uri` names no host that stap can reach.
void check_remote_uri(const std::string& uri);

class RemoteHost {
 public:
  enum class State { connecting, ready, running, done };
  /// Gets whole lines, but for the very last one.
  using Sink = std::function<void(std::string_view lines, bool is_errors)>;

  RemoteHost(std::string uri, Sink sink);
  RemoteHost(const RemoteHost&) = delete;
  RemoteHost& operator=(const RemoteHost&) = delete;
  ~RemoteHost();

  const std::string& uri() const { return uri_; }
  State state() const { return state_; }
  /// Once it is ready.
  const HostKernel& kernel() const { return kernel_; }
  /// Once it is done: what staprun returned, and what went wrong if staprun could not say.
  int status() const { return status_; }
  std::optional<Error> take_failure() { return std::exchange(failure_, std::nullopt); }

  void add_waits(std::vector<pollfd>& waits) const;
  /// Reads what has come, and notices if the connection has ended. It never waits.
  void advance();
  void start(const RemoteJob& job);
  /// Asks a script to stop, which still runs its end probes. With no script, it hangs up.
  void stop();
  void hang_up(std::optional<Error> reason);

 private:
  struct Stream {
    FileDescriptor pipe;
    std::string unfinished;
  };

  bool read(bool is_errors);
  void look_for_greeting();
  void finish(int status);
  std::optional<Error> explain(int status) const;

  std::string uri_;
  Sink sink_;
  State state_ = State::connecting;
  HostKernel kernel_;
  int status_ = 0;
  std::optional<Error> failure_;
  FileDescriptor input_;
  std::array<Stream, 2> streams_;
  std::optional<Subprocess> connection_;
  /// A thread, so that neither a stalled host nor a build for another one holds up the heartbeat.
  std::jthread sender_;
};

}  // namespace spile::driver
