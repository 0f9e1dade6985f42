/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel's uprobes, of any tracer, are doing to the current thread. */
#ifndef STP_LINUX_COMPAT_UPROBE_TASKS_H
#define STP_LINUX_COMPAT_UPROBE_TASKS_H

#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/uprobes.h>

/* A return probe puts the kernel's trampoline where the return address was. It starts a page. */
static inline bool stp_may_be_trampoline(unsigned long address)
{
	return address && PAGE_ALIGNED(address);
}

#ifdef CONFIG_UPROBES
/* `address` was read from the current thread's stack, at `slot`. */
static inline unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long slot)
{
	const struct return_instance *next;
	struct return_instance call;

	if (!current->utask || !stp_may_be_trampoline(address))
		return address;
	next = current->utask->return_instances;
	/* An interrupt may find the list half freed. */
	for (int depth = 0; next && depth < MAX_URETPROBE_DEPTH; depth++) {
		if (copy_from_kernel_nofault(&call, next, sizeof(call)))
			break;
		if (call.stack == slot)
			return call.orig_ret_vaddr;
		next = call.next;
	}
	return address;
}

static inline bool stp_is_stepping_over_uprobe(void)
{
	return current->utask && current->utask->active_uprobe;
}
#else
static inline unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long slot)
{
	return address;
}

#define stp_is_stepping_over_uprobe() false
#endif

#endif
