// The processes that make up a guest: QEMU, and the virtiofsd that serves it this machine's files.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/subprocess.hpp"
#include "vm/guest.hpp"
#include "vm/monitor.hpp"

namespace spile::vm {

/// Both processes die with this object, or with this process.
class Machine {
 public:
  /// Resumes the guest from a snapshot if the request's cache has one that works, and otherwise boots it.
  Machine(const GuestRequest& request, const std::string& initramfs);

  /// Then the guest is past its `booted` frame.
  bool is_resumed() const { return is_resumed_; }
  /// For a guest that has booted and has no job yet. Does nothing if this guest cannot be saved.
  void save_snapshot();
  /// QEMU cannot save a virtiofs device, so a guest with snapshots gets it late. False if it was there from the start.
  bool plug_in_files();

  /// The agent's port and the kernel's console. Both end when QEMU does.
  int port() const { return port_.get(); }
  int console() const { return console_.get(); }
  bool has_lost_file_server() { return file_server_ && file_server_->try_wait(); }
  void power_off();
  /// What the two programs have said.
  std::string log() const;

 private:
  void start(const GuestRequest& request, std::vector<std::string> words, const std::string& initramfs);
  FileDescriptor start_file_server();
  void resume(std::string_view snapshot);

  std::optional<Cache> snapshots_;
  std::string snapshot_key_;
  bool is_resumed_ = false;
  FileDescriptor memory_;
  std::optional<Monitor> monitor_;
  FileDescriptor log_;
  const char* late_bus_;
  FileDescriptor port_;
  FileDescriptor console_;
  std::optional<Subprocess> file_server_;
  std::optional<Subprocess> emulator_;
};

}  // namespace spile::vm
