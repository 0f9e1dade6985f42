/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel knows of the current thread's life in user space. */
#ifndef STP_ARCH_USER_THREAD_H
#define STP_ARCH_USER_THREAD_H

#include <linux/ptrace.h>

#include "user_calls.h"

/* How far a thread gets in the copy of an instruction that is under a uprobe. */
#define STP_MOST_BYTES_STEPPED 4

/* Whether these registers, of user space, are a 32-bit program's. */
static inline bool stp_user_is_narrow(const struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

#endif
