#include "probes/families.hpp"

namespace spile::probes {

const PatternTree& builtin_probe_points() {
  static const PatternTree all = [] {
    PatternTree tree;
    add_life_probes(tree);
    add_timer_probes(tree);
    add_perf_probes(tree);
    add_procfs_probes(tree);
    add_netfilter_probes(tree);
    return tree;
  }();
  return all;
}

}  // namespace spile::probes
