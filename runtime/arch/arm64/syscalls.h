/* SPDX-License-Identifier: GPL-2.0 */
/* How the system calls of 64-bit and 32-bit programs enter and leave the kernel. */
#ifndef STP_ARCH_SYSCALLS_H
#define STP_ARCH_SYSCALLS_H

#include <linux/compat.h>
#include <asm/syscall.h>

#include "registers.h"

#define STP_SYSCALL_REGISTERS_32 STP_SYSCALL_REGISTERS

#define STP_EXIT_32 1
#define STP_EXIT_GROUP_32 248

/* Under which numbers execve and execveat return: their own, though the ABI may have changed. */
#define STP_NUMBERS_AFTER_EXEC __NR_execve, __NR_execveat, 11, 387
#define STP_NUMBERS_AFTER_EXEC_32 STP_NUMBERS_AFTER_EXEC

/* There is no socketcall. */
#define STP_SOCKETCALL_32 (-1)
#define STP_SOCKET_CALLS

static inline bool stp_in_32_bit_syscall(void)
{
	return is_compat_task();
}

/* For after an argument has been changed in STP_SYSCALL_REGISTERS. The call reads x0 itself. */
static inline void stp_commit_syscall_arguments(struct pt_regs *regs)
{
	regs->regs[0] = regs->orig_x0;
}

#endif
