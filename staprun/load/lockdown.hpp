// The kernel's lockdown.
#pragma once

#include <string>

#include "base/files.hpp"

namespace spile::staprun {

/// "none", "integrity" or "confidentiality". It seems to be "none" where securityfs is not mounted.
inline std::string lockdown_level() {
  const std::string levels = try_read_file("/sys/kernel/security/lockdown").value_or("[none]");
  const size_t start = levels.find('[') + 1;
  return levels.substr(start, levels.find(']') - start);
}

}  // namespace spile::staprun
