/* SPDX-License-Identifier: GPL-2.0 */
/* The stack of the current thread in user space. */
#ifndef STP_LINUX_UNWIND_H
#define STP_LINUX_UNWIND_H

#include "../family.h"

/* Frame 0 is where the thread is; the others are return addresses. */
struct stp_user_stack {
	u32 count;
	unsigned long frames[];
};

int stp_user_stacks_create(void);
void stp_user_stacks_destroy(void);

/* 0 in a thread that has no user space. */
unsigned long stp_user_address(struct stp_context *c);
/* Unwinds at most once in a hit. */
const struct stp_user_stack *stp_user_stack(struct stp_context *c);
/* From other registers than the thread's. Valid until either function is called again. */
const struct stp_user_stack *stp_user_stack_from(struct stp_context *c, unsigned long pc,
						 unsigned long sp, unsigned long fp);

#endif
