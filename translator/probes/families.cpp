#include "probes/families.hpp"

namespace spile::probes {

const PatternTree& builtin_probe_points() {
  static const PatternTree all = [] {
    PatternTree tree;
    tree.add_family(ir::LifeSite::family, add_life_probes);
    tree.add_family(ir::TimerSite::family, add_timer_probes);
    tree.add_family(ir::KprobeSite::family, add_kernel_function_probes);
    tree.add_family(ir::KprobeSite::family, add_kprobe_probes);
    tree.add_family(ir::TracepointSite::family, add_tracepoint_probes);
    tree.add_family(ir::WatchpointSite::family, add_watchpoint_probes);
    tree.add_family(ir::PerfSite::family, add_perf_probes);
    tree.add_family(ir::ProcfsSite::family, add_procfs_probes);
    tree.add_family(ir::NetfilterSite::family, add_netfilter_probes);
    tree.add_family(ir::UprobeSite::family, add_process_function_probes);
    tree.add_family(ir::UprobeSite::family, add_mark_probes);
    tree.add_family(ir::ProcessSite::family, add_process_event_probes);
    tree.add_family(ir::SyscallSite::family, add_syscall_probes);
    return tree;
  }();
  return all;
}

}  // namespace spile::probes
