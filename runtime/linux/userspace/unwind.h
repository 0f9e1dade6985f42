/* SPDX-License-Identifier: GPL-2.0 */
/* The stack of the current thread in user space. */
#ifndef STP_LINUX_UNWIND_H
#define STP_LINUX_UNWIND_H

#include "../family.h"
#include "stacks/stacks.h"

int stp_user_stacks_create(void);
void stp_user_stacks_destroy(void);

/* Beside each of its frames, the stack pointer there. */
unsigned long *stp_frame_bottoms(const struct stp_user_stack *stack);

#endif
