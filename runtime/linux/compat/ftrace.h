/* SPDX-License-Identifier: GPL-2.0 */
/* ftrace's callbacks and filters. */
#ifndef STP_LINUX_COMPAT_FTRACE_H
#define STP_LINUX_COMPAT_FTRACE_H

#include <linux/ftrace.h>

#include "kernel_features.h"

#if !STP_HAS_FTRACE_REGS
#define ftrace_regs pt_regs
#define ftrace_get_regs(regs) (regs)
/* Here the protection is on unless a flag turns it off. */
#define FTRACE_OPS_FL_RECURSION 0
#define STP_FTRACE_ARGUMENTS_ONLY (FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_RECURSION_SAFE)
#else
/* The flags of a callback that needs no more than that, and that guards itself against recursion.
 */
#define STP_FTRACE_ARGUMENTS_ONLY                                                                  \
	(IS_ENABLED(CONFIG_HAVE_DYNAMIC_FTRACE_WITH_ARGS) ? 0 : FTRACE_OPS_FL_SAVE_REGS)
#endif

/* Whether a callback can ask for every register. */
#define STP_FTRACE_SAVES_ALL IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_REGS)

/* If not, a kprobe at a function's start is a breakpoint, which comes before ftrace's call. */
#define STP_KPROBES_USE_FTRACE IS_ENABLED(CONFIG_KPROBES_ON_FTRACE)

/* clang may add to a static function's arguments, and nothing tells of that. */
#if defined(CONFIG_CC_IS_CLANG) ||                                                                 \
	!(STP_EXPORTS_register_ftrace_direct_multi || STP_HAS_TRAMPOLINES_BY_FILTER)
#define stp_register_trampoline(ops, address) (-EOPNOTSUPP)
#define stp_unregister_trampoline(ops, address) ((void)0)
#elif STP_EXPORTS_register_ftrace_direct_multi
#define stp_register_trampoline(ops, address) register_ftrace_direct_multi(ops, address)
#define stp_unregister_trampoline(ops, address) unregister_ftrace_direct_multi(ops, address)
#else
#define stp_register_trampoline(ops, address) register_ftrace_direct(ops, address)
#define stp_unregister_trampoline(ops, address) unregister_ftrace_direct(ops, address, false)
#endif

/* Returns once every task has left the trampoline that it was in, unless it slept there. */
static inline void stp_wait_for_trampolines(void)
{
#if STP_EXPORTS_synchronize_rcu_tasks_rude
	synchronize_rcu_tasks_rude();
#endif
	synchronize_rcu_tasks();
}

#if !STP_EXPORTS_ftrace_free_filter
/* An empty filter takes no memory. */
#define ftrace_free_filter(ops) ftrace_set_filter(ops, NULL, 0, 1)
#endif

#if STP_EXPORTS_ftrace_set_filter_ips
#define STP_MOST_FILTER_IPS UINT_MAX
#else
#define STP_MOST_FILTER_IPS 1U
#define ftrace_set_filter_ips(ops, ips, count, remove, reset)                                      \
	ftrace_set_filter_ip(ops, *(ips), remove, reset)
#endif

#endif
