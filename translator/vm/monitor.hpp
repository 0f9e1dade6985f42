// Commands for a running QEMU, in its protocol QMP.
#pragma once

#include <string>
#include <string_view>

#include "base/files.hpp"

namespace spile::vm {

/// Every method throws Error if QEMU refuses, has ended, or does not answer.
class Monitor {
 public:
  explicit Monitor(FileDescriptor socket);

  /// `arguments` are the members of a JSON object. Returns the reply, which is JSON too.
  std::string execute(std::string_view command, std::string_view arguments = "", int passed_descriptor = -1);
  /// The state of the CPUs and devices, without the guest's memory. The guest must be stopped.
  std::string save_devices();
  /// For a QEMU that was started with `-incoming defer`. The guest stays stopped.
  void load_devices(std::string_view state);

 private:
  void send(std::string_view text, int passed_descriptor);
  std::string read_line();
  FileDescriptor start_migration(std::string_view command);
  void finish_migration();

  FileDescriptor socket_;
  std::string unread_;
  bool has_negotiated_ = false;
};

}  // namespace spile::vm
