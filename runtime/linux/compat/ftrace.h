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
#endif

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
