/* SPDX-License-Identifier: GPL-2.0 */
/* Kprobes on the functions behind single system calls. Unlike sys_enter, they slow no other call.
 */
#ifndef STP_LINUX_SYSCALL_FUNCTIONS_H
#define STP_LINUX_SYSCALL_FUNCTIONS_H

#include <linux/types.h>

struct pt_regs;

struct stp_syscall_number {
	int number;
	bool is_32_bit;
};

/* Each one slows the start, since arming it makes ftrace visit every function in the kernel. */
#define STP_MOST_SYSCALL_FUNCTIONS 16

/* `regs` are the caller's. If any call cannot be hooked, none is, and the result is false. */
bool stp_hook_syscall_functions(const struct stp_syscall_number *calls, unsigned int count,
				void (*on_call)(struct pt_regs *regs, int number, bool is_32_bit));
/* Returns when no hook is running. */
void stp_unhook_syscall_functions(void);

#endif
