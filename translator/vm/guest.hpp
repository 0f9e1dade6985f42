// Runs a command in a throw-away QEMU guest that sees this machine's files and cannot change them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/cache.hpp"
#include "base/listener.hpp"
#include "target/kernel_files.hpp"

namespace spile::vm {

struct GuestRequest {
  target::KernelFiles kernel;
  /// Runs as root, with this process's folder, environment, standard output and standard error.
  std::vector<std::string> words;
  /// Gets what the command writes to guest_output_path.
  std::optional<std::string> output_file;
  /// Otherwise the command's input is empty, and ours is left unread.
  bool forwards_input = false;
  bool use_kvm = false;
  /// The kernel stays where it was linked, so that an address means the same in every boot.
  bool has_fixed_addresses = false;
  /// If not 0, the size of an empty /dev/vda.
  int64_t scratch_disk_bytes = 0;
  /// If not 0, the guest has a network card that reaches nothing, and this loopback port leads to its port 22.
  int ssh_port = 0;
  /// The same card, set up already, and this IPv4 address leads to the same port in the guest.
  std::optional<ListenAddress> forwarded_port;
  /// Keeps a snapshot of the booted guest, from which later ones start. Without it, every guest boots.
  std::optional<Cache> cache;
};

constexpr const char* guest_output_path = "/proc/self/fd/3";

/// Returns the command's exit status, and passes stop signals on to it. Throws Error if the guest does not boot or its
/// kernel reports trouble, and Interrupted for a signal that comes before the command starts, or for a third one.
int run_in_guest(const GuestRequest& request);

}  // namespace spile::vm
