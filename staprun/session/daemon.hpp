// -D
#pragma once

#include "base/files.hpp"

namespace spile::staprun {

class Daemon {
 public:
  /// Returns in a child. The parent waits, so that a script which cannot start is explained and gives a failing status.
  Daemon();
  /// Leaves the terminal. The parent then prints this process's ID, and exits.
  void go_to_background();

 private:
  FileDescriptor to_parent_;
};

}  // namespace spile::staprun
