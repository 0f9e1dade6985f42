/* SPDX-License-Identifier: GPL-2.0 */
/* What a return probe's entry handler saved, kept until that very call returns. */
#ifndef STP_LINUX_CALLS_H
#define STP_LINUX_CALLS_H

#include "threads.h"

struct stp_call {
	struct list_head link;
	const void *owner;
	unsigned long stack; /* Where the return address is. */
	size_t bytes;
	u64 data[];
};

/* At the entry, in the current thread. The data is zeroed. May sleep. NULL if there is no memory.
 */
struct stp_call *stp_push_call(const void *owner, unsigned long stack, size_t bytes);
/* With the stack pointer after the return. NULL if the entry was not seen. The caller kfree()s it.
 */
struct stp_call *stp_pop_call(const void *owner, unsigned long stack);

/* A forked child returns from the calls that its parent, the current thread, is in. */
void stp_inherit_calls(struct task_struct *child);
void stp_forget_calls(struct stp_thread *thread);

#endif
