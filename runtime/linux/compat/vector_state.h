/* SPDX-License-Identifier: GPL-2.0 */
/* Where the kernel keeps a thread's vector registers while they are not in the processor. */
#ifndef STP_LINUX_COMPAT_VECTOR_STATE_H
#define STP_LINUX_COMPAT_VECTOR_STATE_H

#include <linux/sched.h>

#include "kernel_features.h"

static inline const union fpregs_state *stp_saved_vector_state(const struct task_struct *task)
{
#if STP_HAS_FPU_IN_THREAD
	const struct fpu *fpu = &task->thread.fpu;
#else
	/* As x86_task_fpu(), which some configurations keep from modules. */
	const struct fpu *fpu = (const void *)(task + 1);
#endif

#if STP_HAS_FPSTATE
	return &fpu->fpstate->regs;
#else
	return &fpu->state;
#endif
}

#endif
