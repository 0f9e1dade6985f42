/* SPDX-License-Identifier: GPL-2.0 */
/* The start of the kernel's struct pt_regs, for BPF, which has none of its headers. */
#ifndef STP_ARCH_BPF_PTRACE_H
#define STP_ARCH_BPF_PTRACE_H

struct pt_regs {
	unsigned long regs[31], sp, pc, pstate, orig_x0;
};

#define STP_SYSCALL_REGISTERS_32 STP_SYSCALL_REGISTERS
#define STP_EXCEPTION_LEVEL 0xf
#define STP_32_BIT_MODE 0x10

#define compat_sp regs[13]
#define user_mode(saved) (!((saved)->pstate & STP_EXCEPTION_LEVEL))
#define compat_user_mode(saved) (user_mode(saved) && (saved)->pstate & STP_32_BIT_MODE)
#define instruction_pointer(saved) ((saved)->pc)

#endif
