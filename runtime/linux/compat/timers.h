/* SPDX-License-Identifier: GPL-2.0 */
/* Timers and deferred work. */
#ifndef STP_LINUX_COMPAT_TIMERS_H
#define STP_LINUX_COMPAT_TIMERS_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>
#include <linux/timer.h>
#include <linux/workqueue.h>

#include "kernel_features.h"

#if !STP_HAS_TIMER_DELETE_SYNC
#define timer_delete_sync del_timer_sync
#endif

#if !STP_EXPORTS_hrtimer_setup
#define hrtimer_setup(timer, callback, clock, mode)                                                \
	do {                                                                                       \
		hrtimer_init(timer, clock, mode);                                                  \
		(timer)->function = callback;                                                      \
	} while (0)
#endif

#if !STP_EXPORTS_system_dfl_wq
#define system_dfl_wq system_unbound_wq
#endif

#endif
