// What a script must be told about this machine before it starts.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "staprun/control_channel.hpp"

namespace spile::staprun {

/// The credentials, the time zone and, for a kernel module, where the kernel is. Throws if one is refused.
void send_host_facts(const ControlChannel& control, bool is_in_kernel);

/// Looks `name` up in a file like /proc/kallsyms, and reads no further than it must.
std::optional<uint64_t> find_kernel_symbol(const std::string& path, const std::string& name);

}  // namespace spile::staprun
