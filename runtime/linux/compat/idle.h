/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Older kernels let a kprobe fire in a part of the idle loop that RCU does not watch. Whatever a
 * handler found there through RCU, such as a module or a task, could be freed under it.
 */
#ifndef STP_LINUX_COMPAT_IDLE_H
#define STP_LINUX_COMPAT_IDLE_H

#include <linux/rcupdate.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include "kernel_features.h"

#define STP_IDLE_IS_PROBEABLE (!STP_HAS_WATCHED_IDLE_LOOP)

static __always_inline bool stp_may_be_hidden_from_rcu(void)
{
	return STP_IDLE_IS_PROBEABLE && unlikely(is_idle_task(current));
}

static __always_inline bool stp_is_hidden_from_rcu(void)
{
	return stp_may_be_hidden_from_rcu() && !rcu_is_watching();
}

/* No grace period waits for that code, but it runs with interrupts off. */
static inline void stp_wait_for_idle_cpus(void)
{
	if (STP_IDLE_IS_PROBEABLE)
		kick_all_cpus_sync();
}

#endif
