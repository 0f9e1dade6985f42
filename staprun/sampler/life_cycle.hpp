// Follows the program as it starts, makes threads, forks, unloads code and ends.
#pragma once

#include "staprun/sampler/process.hpp"

namespace spile::sampler {

/// Another library's constructor may call a wrapper before ours has run.
void ensure_started();
/// In the child of a fork that ran no fork handlers.
void restart_in_child();
/// Takes the sampler out of the process's way for good. `final_mode` is `left_out` or `confined`.
void withdraw(const char* reason, Mode final_mode);

}  // namespace spile::sampler
