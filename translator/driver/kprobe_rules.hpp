// --kprobe: from its argument to a rule of libstap-rules, and from that to a probe.
#pragma once

#include <cstddef>
#include <string>

namespace spile::driver {

/// The script for "[NAME=]SYMBOL[+OFFSET]" or "[NAME=]ADDRESS". Throws if the text is neither.
std::string script_for_kprobe(const std::string& argument, size_t longest_name);

}  // namespace spile::driver
