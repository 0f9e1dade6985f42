/* SPDX-License-Identifier: GPL-2.0 */
/* How the system calls of 64-bit and 32-bit programs enter and leave the kernel. */
#ifndef STP_ARCH_SYSCALLS_H
#define STP_ARCH_SYSCALLS_H

#include <linux/compat.h>
#include <asm/syscall.h>

#include "registers.h"

#define STP_SYSCALL_REGISTERS_32 STP_RBX, STP_RCX, STP_RDX, STP_RSI, STP_RDI, STP_RBP

#define STP_EXIT_32 1
#define STP_EXIT_GROUP_32 252

/* Under which numbers execve and execveat return, once the program has been replaced. */
#define STP_NUMBERS_AFTER_EXEC __NR_execve
#define STP_NUMBERS_AFTER_EXEC_32 11

/* The calls that socketcall stands for, in the order of its first argument: { number, arguments }.
 */
#define STP_SOCKETCALL_32 102
/* clang-format off */
#define STP_SOCKET_CALLS \
	{ 359, 3 }, { 361, 3 }, { 362, 3 }, { 363, 2 }, { STP_SOCKETCALL_ACCEPT, 3 }, \
	{ 367, 3 }, { 368, 3 }, { 360, 4 }, { STP_SOCKETCALL_SEND, 4 }, \
	{ STP_SOCKETCALL_RECV, 4 }, { 369, 6 }, { 371, 6 }, { 373, 2 }, { 366, 5 }, \
	{ 365, 5 }, { 370, 3 }, { 372, 3 }, { 364, 4 }, { 337, 5 }, { 345, 4 }
/* clang-format on */

static inline bool stp_in_32_bit_syscall(void)
{
	return in_ia32_syscall();
}

/* For after an argument has been changed in STP_SYSCALL_REGISTERS. */
static inline void stp_commit_syscall_arguments(struct pt_regs *regs)
{
}

#endif
