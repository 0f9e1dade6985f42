// begin, end, error and never.
#include "abi/sites.h"
#include "probes/families.hpp"

namespace spile::probes {
namespace {

void add_event(PatternTree& tree, const std::string& name, stp_life_event event) {
  const Resolver resolve = [name, event](const Request& request, Targets& /*targets*/) {
    return only({ir::LifeSite{event, request.number(name).value_or(0)}, request.point()});
  };
  tree.add(name, resolve, Needs::nothing);
  tree.add(name + "(long)", resolve, Needs::nothing);
}

}  // namespace

void add_life_probes(PatternTree& tree) {
  add_event(tree, "begin", STP_LIFE_BEGIN);
  add_event(tree, "end", STP_LIFE_END);
  add_event(tree, "error", STP_LIFE_ERROR);
  tree.add(
      "never", [](const Request& request, Targets& /*targets*/) { return only({.point = request.point()}); },
      Needs::nothing);
}

}  // namespace spile::probes
