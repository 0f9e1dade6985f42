#include "probes/families.hpp"

namespace spile::probes {

const PatternTree& builtin_probe_points() {
  static const PatternTree all = [] {
    PatternTree tree;
    add_life_probes(tree);
    add_timer_probes(tree);
    add_kernel_function_probes(tree);
    add_kprobe_probes(tree);
    add_tracepoint_probes(tree);
    add_watchpoint_probes(tree);
    add_perf_probes(tree);
    add_procfs_probes(tree);
    add_netfilter_probes(tree);
    add_process_function_probes(tree);
    add_mark_probes(tree);
    add_process_event_probes(tree);
    add_syscall_probes(tree);
    return tree;
  }();
  return all;
}

}  // namespace spile::probes
