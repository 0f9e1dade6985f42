// Why the kernel would not do something with BPF.
#pragma once

#include "base/diagnostics.hpp"

namespace spile::staprun::bpf {

/// Throws if this process may not trace with BPF at all.
void check_surroundings();
Error locked_down();
/// For a system call that has just failed.
Error refusal(const std::string& what);

}  // namespace spile::staprun::bpf
