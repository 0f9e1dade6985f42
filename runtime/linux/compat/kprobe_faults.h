/* SPDX-License-Identifier: GPL-2.0 */
/* Before Linux 5.14, a fault in a handler counts as a missed hit of every kprobe at its address. */
#ifndef STP_LINUX_COMPAT_KPROBE_FAULTS_H
#define STP_LINUX_COMPAT_KPROBE_FAULTS_H

#include <linux/kprobes.h>
#include <linux/rculist.h>

#include "../hit.h"
#include "kernel_features.h"

#if STP_HAS_KPROBE_FAULT_HANDLER
static inline int stp_uncount_fault(struct kprobe *kprobe, struct pt_regs *regs, int trap)
{
	const struct stp_context *c = raw_cpu_read(stp_cpu_context);
	struct kprobe *neighbour;

	kprobe->nmissed--;
	if (c->probe_type == _STP_PROBE_HANDLER_KRETPROBE && c->state.code.return_address)
		return 0;
	list_for_each_entry_rcu(neighbour, &kprobe->list, list, true)
		neighbour->nmissed--;
	return 0;
}
#endif

/* Call it after registering, which clears the field of a return probe. */
static inline void stp_ignore_faults_of(struct kprobe *kprobe)
{
#if STP_HAS_KPROBE_FAULT_HANDLER
	kprobe->fault_handler = stp_uncount_fault;
#endif
}

#endif
