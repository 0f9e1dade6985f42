#include "probes/derived_probe.hpp"

#include <fmt/core.h>

#include "base/diagnostics.hpp"

namespace spile::probes {

debuginfo::ObjectPtr DerivedProbe::variable(const std::string& name) const {
  throw Error("unknown-variable", fmt::format("{} has no variable '{}'", site_.point, name),
              "this kind of probe has no context variables; a script's own variables have no '$'");
}

}  // namespace spile::probes
