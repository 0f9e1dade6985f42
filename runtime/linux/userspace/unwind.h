/* SPDX-License-Identifier: GPL-2.0 */
/* The stack of the current thread in user space. */
#ifndef STP_LINUX_UNWIND_H
#define STP_LINUX_UNWIND_H

#include "../family.h"
#include "stacks/stacks.h"

int stp_user_stacks_create(void);
void stp_user_stacks_destroy(void);

/* From other registers than the thread's. Valid until the next stack is asked for. */
const struct stp_user_stack *stp_user_stack_from(struct stp_context *c, unsigned long pc,
						 unsigned long sp, unsigned long fp);

/* Beside each of its frames, the stack pointer there. */
unsigned long *stp_frame_bottoms(const struct stp_user_stack *stack);

#endif
