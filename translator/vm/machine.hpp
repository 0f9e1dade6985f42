// The processes that make up a guest: QEMU, and the virtiofsd that serves it this machine's files.
#pragma once

#include <optional>
#include <string>

#include "base/subprocess.hpp"
#include "vm/guest.hpp"

namespace spile::vm {

/// Both processes die with this object, or with this process.
class Machine {
 public:
  Machine(const GuestRequest& request, const std::string& initramfs);

  /// The agent's port and the kernel's console. Both end when QEMU does.
  int port() const { return port_.get(); }
  int console() const { return console_.get(); }
  bool has_lost_file_server() { return file_server_ && file_server_->try_wait(); }
  void power_off();
  /// What the two programs have said.
  std::string log() const;

 private:
  FileDescriptor start_file_server();

  FileDescriptor log_;
  FileDescriptor port_;
  FileDescriptor console_;
  std::optional<Subprocess> file_server_;
  std::optional<Subprocess> emulator_;
};

}  // namespace spile::vm
