// Records in a module how it is meant to be run. See struct stp_deployment.
#pragma once

#include <string>

#include "abi/control.h"

namespace spile::emit {

struct Deployment {
  int privilege = STP_PRIVILEGE_STAPDEV;
  bool bulk_mode = false;

  bool operator==(const Deployment&) const = default;
};

/// C to follow the script's; empty for the default.
std::string write_deployment(const Deployment& deployment);

}  // namespace spile::emit
