#include "target/workspace.hpp"

#include "base/hash.hpp"

namespace spile::target {

Blob Workspace::cached(const std::string& kind, const std::vector<std::string_view>& inputs,
                       const std::string& activity, const std::function<std::string()>& make) const {
  return cache.load_or_make(kind + "-" + digest(inputs), [&] {
    progress(activity);
    try {
      std::string made = make();
      progress("");
      return made;
    } catch (...) {
      progress("");
      throw;
    }
  });
}

}  // namespace spile::target
