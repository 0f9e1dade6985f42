/* SPDX-License-Identifier: GPL-2.0 */
/* Another tracer's return probe puts the kernel's trampoline where a return address was. */
#ifndef STP_BPF_RETURN_ADDRESSES_H
#define STP_BPF_RETURN_ADDRESSES_H

#include "areas.h"

#define STP_SMALLEST_PAGE 4096
#define STP_MOST_URETPROBES 64

/* It starts a page. */
static inline _Bool stp_may_be_trampoline(unsigned long address)
{
	return address && address % STP_SMALLEST_PAGE == 0;
}

static STP_COLD STP_NOT_INLINE unsigned long stp_replaced_address(unsigned long address,
								  unsigned long slot)
{
	stp_u64 task = STP_WORD_OF(bpf_task(), task_struct, utask);
	stp_u64 call = STP_WORD_OF(task, uprobe_task, return_instances);

	for (int depth = 0; call && depth < STP_MOST_URETPROBES; depth++) {
		if (STP_WORD_OF(call, return_instance, stack) == slot)
			return STP_WORD_OF(call, return_instance, orig_ret_vaddr);
		call = STP_WORD_OF(call, return_instance, next);
	}
	return address;
}

/* `slot` is where on the stack the address was found. */
static inline unsigned long stp_unreplaced_return_address(unsigned long address, unsigned long slot)
{
	return stp_may_be_trampoline(address) ? stp_replaced_address(address, slot) : address;
}

#endif
