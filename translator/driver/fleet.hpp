// --remote: builds a script for each host's kernel, runs it on all of them, and merges their output.
#pragma once

#include "base/remote_job.hpp"
#include "driver/run.hpp"

namespace spile::driver {

/// `job` has all but the module and the host's identity. Returns 0 if the script ran well on every host.
int run_on_hosts(const RunRequest& request, const RemoteJob& job);

}  // namespace spile::driver
