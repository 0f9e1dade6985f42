// Which parts of the runtime a kernel can support, by its configuration and its exports.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "target/kernel_files.hpp"

namespace spile::target {

/// A part that is left out where the kernel lacks what it needs.
struct RuntimePart {
  std::string_view name;  ///< The runtime's STP_HAS_name_PART.
  std::string_view description;
  std::vector<std::string_view> options, exports;
  std::vector<std::string_view> stems;  ///< Its files in runtime/linux.
};

const std::vector<RuntimePart>& runtime_parts();

/// A kernel whose configuration or list of exports is missing is taken to have everything.
class KernelSupport {
 public:
  explicit KernelSupport(const KernelFiles& kernel);

  bool exports(std::string_view symbol) const;
  bool has(const RuntimePart& part) const { return !lack_of(part); }
  /// Throws an Error, with no place, that names `point` and what is missing.
  void require(std::string_view part, const std::string& point) const;
  /// Throws if no script can run on this kernel, or none safely.
  void require_core() const;

 private:
  std::optional<std::string> lack_of(const RuntimePart& part) const;

  std::string release_, config_, exports_;
  mutable std::set<const RuntimePart*> parts_found_;  ///< A wildcard asks once for each of its points.
};

}  // namespace spile::target
