// The probe families. Each is one file here, and adds its patterns to the tree.
#pragma once

#include "probes/pattern_tree.hpp"

namespace spile::probes {

void add_life_probes(PatternTree& tree);
void add_timer_probes(PatternTree& tree);
void add_kernel_function_probes(PatternTree& tree);
void add_kprobe_probes(PatternTree& tree);
void add_tracepoint_probes(PatternTree& tree);
void add_watchpoint_probes(PatternTree& tree);
void add_perf_probes(PatternTree& tree);
void add_procfs_probes(PatternTree& tree);
void add_netfilter_probes(PatternTree& tree);
void add_process_function_probes(PatternTree& tree);
void add_mark_probes(PatternTree& tree);
void add_process_event_probes(PatternTree& tree);
void add_syscall_probes(PatternTree& tree);

}  // namespace spile::probes
