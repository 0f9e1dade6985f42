// One site that a probe point resolved to, and what a handler can see there.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "debuginfo/object.hpp"
#include "ir/site.hpp"

namespace spile::probes {

class DerivedProbe {
 public:
  explicit DerivedProbe(ir::Site site) : site_(std::move(site)) {}
  virtual ~DerivedProbe() = default;

  const ir::Site& site() const { return site_; }

  /// `$name` or `$$name`, with its dollars. Throws an Error with no place that says why there is none.
  /// In a return probe this gives only what exists at the return: `$return`, `$$return` and globals.
  virtual debuginfo::ObjectPtr variable(const std::string& name) const;
  /// For -L, each as "$name:type".
  virtual std::vector<std::string> list_variables() const { return {}; }
  /// Of a return probe: the view at the function's entry, for @entry and for parameters. Otherwise null.
  virtual const DerivedProbe* entry() const { return nullptr; }
  /// A test that each hit must pass, such as who the caller is.
  virtual std::optional<ir::Node> guard() const { return std::nullopt; }

  /// Reads a tapset's numeric global.
  using GlobalReader = std::function<ir::Node(const std::string& name)>;
  virtual bool has_presets() const { return false; }
  /// The value with which the handler's local `name` starts, if the site gives it one.
  virtual std::optional<ir::Node> preset(const std::string& /*name*/, const GlobalReader& /*global*/) const {
    return std::nullopt;
  }

  /// Where one probe reaches an event under several names, only the site of the lowest rank fires.
  struct Event {
    std::string key;
    int rank;
  };
  virtual std::optional<Event> event() const { return std::nullopt; }

 private:
  ir::Site site_;
};

using DerivedProbes = std::vector<std::unique_ptr<DerivedProbe>>;

/// The list of one probe, made from `arguments`.
template <typename Probe = DerivedProbe, typename... Arguments>
DerivedProbes only(ir::Site site, Arguments&&... arguments) {
  DerivedProbes probes;
  probes.push_back(std::make_unique<Probe>(std::move(site), std::forward<Arguments>(arguments)...));
  return probes;
}

}  // namespace spile::probes
