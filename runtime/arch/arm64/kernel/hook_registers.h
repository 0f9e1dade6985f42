/* SPDX-License-Identifier: GPL-2.0 */
/* What an ftrace callback is given: the arguments, the link, and the stack's pointers. */
#ifndef STP_ARCH_HOOK_REGISTERS_H
#define STP_ARCH_HOOK_REGISTERS_H

#include "linux/compat/ftrace.h"

/* STP_HOOK_REGISTERS declares `regs` as a pointer to them. */
#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#ifndef __uninitialized
#define __uninitialized
#endif

/* The kernel's own structure is opaque. */
struct stp_saved_by_ftrace {
	unsigned long arguments[9], trampoline, fp, lr, sp, pc;
};

static __always_inline struct pt_regs *stp_spread_registers(struct pt_regs *regs,
							    const struct stp_saved_by_ftrace *saved)
{
#pragma GCC unroll 9
	for (size_t i = 0; i < ARRAY_SIZE(saved->arguments); i++)
		regs->regs[i] = saved->arguments[i];
	regs->regs[29] = saved->fp;
	regs->regs[30] = saved->lr;
	regs->sp = saved->sp;
	regs->pc = saved->pc;
	regs->pstate = PSR_MODE_EL1h;
	return regs;
}

#define STP_HOOK_REGISTERS(regs, given)                                                            \
	struct pt_regs regs##_room __uninitialized;                                                \
	struct pt_regs *regs = stp_spread_registers(&regs##_room, (void *)(given))
#else
#define STP_HOOK_REGISTERS(regs, given) struct pt_regs *regs = stp_in_kernel_mode((void *)(given))

/* ftrace neither saves this word nor restores it. */
static __always_inline struct pt_regs *stp_in_kernel_mode(struct pt_regs *regs)
{
	regs->pstate = PSR_MODE_EL1h;
	return regs;
}
#endif

#endif
