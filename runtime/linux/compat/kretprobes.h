/* SPDX-License-Identifier: GPL-2.0 */
/* The instances of a return probe. */
#ifndef STP_LINUX_COMPAT_KRETPROBES_H
#define STP_LINUX_COMPAT_KRETPROBES_H

#include <linux/kprobes.h>

#include "kernel_features.h"

#ifdef OBJPOOL_NR_OBJECT_MAX
#define STP_KRETPROBES_HAVE_RINGS true
#else
#define STP_KRETPROBES_HAVE_RINGS false
#endif

#if !STP_HAS_GET_KRETPROBE
#define get_kretprobe(call) READ_ONCE((call)->rp)
#endif

/*
 * Under RCU. Where the call that kretprobes know by `frame` really returns to, or 0 if they have no
 * such call. Of several on one call, the oldest has the address. Not for kernels with rethook.
 */
static inline unsigned long stp_address_behind_kretprobes(struct task_struct *task,
							  unsigned long frame)
{
	unsigned long address = 0;
#if STP_HAS_KRETPROBES_OF_TASK
	struct llist_node *node = READ_ONCE(task->kretprobe_instances.first);

	/* Another task may wake, and hand its instances on. */
	for (int left = 256; node && left; node = READ_ONCE(node->next), left--) {
		struct kretprobe_instance *call =
			container_of(node, struct kretprobe_instance, llist);

		if ((unsigned long)READ_ONCE(call->fp) == frame)
			address = (unsigned long)READ_ONCE(call->ret_addr);
	}
#endif
	return address;
}

#if !STP_HAS_GET_KRETPROBE_RETADDR
#define get_kretprobe_retaddr(call) ((unsigned long)(call)->ret_addr)
#endif

#endif
