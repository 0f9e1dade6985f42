#include "probes/targets.hpp"

namespace spile::probes {

class Images {};

Targets::Targets(TargetSettings settings, const Cache& /*cache*/, Diagnostics& diagnostics)
    : settings_(std::move(settings)), diagnostics_(diagnostics), images_(std::make_unique<Images>()) {}

Targets::~Targets() = default;

debuginfo::ObjectPtr Targets::cast(ir::Node /*value*/, const std::string& /*type*/, const std::string& /*module*/,
                                   const DerivedProbe* /*probe*/) {
  throw Error("not-implemented", "@cast is not implemented");
}

debuginfo::ObjectPtr Targets::global(const std::string& /*name*/, const std::string& /*module*/,
                                     const DerivedProbe* /*probe*/) {
  throw Error("not-implemented", "@var is not implemented");
}

}  // namespace spile::probes
