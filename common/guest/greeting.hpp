// How a guest's first process gets its job. That program has only the C library, so this is plain data.
#pragma once

#include <array>
#include <cstdint>
#include <ctime>

namespace spile::vm {

/// Where the agent inherits the port to the host.
constexpr int port_descriptor = 3;

/// The host's answer to the `booted` frame. The job follows it.
/// A guest may wait for it in a snapshot, so it brings all that must differ from run to run.
struct Greeting {
  timespec time;
  std::array<char, 32> random_seed;
  uint32_t job_bytes;
  /// Whether the device with the host's files was plugged in after the boot.
  uint32_t has_new_device;
};

}  // namespace spile::vm
