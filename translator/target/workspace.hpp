// Where slow results are kept, and who is told while they are made.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/cache.hpp"

namespace spile::target {

struct Workspace {
  /// `kind` names the entry's format, and `inputs` all that it depends on. `activity` is shown while `make` runs.
  Blob cached(const std::string& kind, const std::vector<std::string_view>& inputs, const std::string& activity,
              const std::function<std::string()>& make) const;

  const Cache& cache;
  std::function<void(const std::string&)> progress = [](const std::string&) {};
};

}  // namespace spile::target
