// What a script must be told about this machine before it starts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "staprun/command/user.hpp"
#include "staprun/load/control_channel.hpp"
#include "staprun/options.hpp"

namespace spile::staprun {

struct HostFacts {
  const Options& options;
  const User* user;  ///< Null for whoever runs staprun.
  bool is_in_kernel;
  bool may_be_repeated = false;  ///< An earlier staprun may have sent some, so a refusal is no error.
};

/// The credentials, the time zone, the remote identity and where the kernel is. Throws if one is refused.
void send_host_facts(const ControlChannel& control, const HostFacts& facts);

/// Looks `name` up in a file like /proc/kallsyms, and reads no further than it must.
std::optional<uint64_t> find_kernel_symbol(const std::string& path, const std::string& name);

}  // namespace spile::staprun
