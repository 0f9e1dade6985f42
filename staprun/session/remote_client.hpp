// --serve: the stap at the other end of an ssh connection.
#pragma once

#include <optional>

#include "base/files.hpp"
#include "base/remote_job.hpp"
#include "staprun/options.hpp"

namespace spile::staprun {

class RemoteClient {
 public:
  /// Takes standard input and output for the connection, names this kernel, and waits for a script.
  RemoteClient();

  /// Nothing if the client left without sending a script.
  std::optional<Options> options() const;
  int output() const { return output_.get(); }
  /// From now on, the end of the connection or a long silence is a stop signal. Those must be blocked already.
  void watch_connection();

 private:
  FileDescriptor input_, output_;
  std::optional<RemoteJob> job_;
  TemporaryDirectory folder_;
};

}  // namespace spile::staprun
