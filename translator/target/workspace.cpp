#include "target/workspace.hpp"

#include "base/hash.hpp"
#include "base/installation.hpp"

namespace spile::target {

Blob Workspace::cached(const std::string& kind, const std::vector<std::string_view>& inputs,
                       const std::string& activity, const std::function<std::string()>& make) const {
  // A later stap may read the same files better.
  return cache.load_or_make(kind + "-" + digest({program_identity(), digest(inputs)}), [&] {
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
