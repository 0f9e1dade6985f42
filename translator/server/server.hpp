// stap --language-server
#pragma once

#include "driver/options.hpp"

namespace spile::server {

/// Serves one editor until it leaves. Returns the exit status.
int serve(const driver::Options& options);

}  // namespace spile::server
