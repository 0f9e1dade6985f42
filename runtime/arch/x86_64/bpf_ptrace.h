/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's struct pt_regs, for BPF, which has none of its headers. */
#ifndef STP_ARCH_BPF_PTRACE_H
#define STP_ARCH_BPF_PTRACE_H

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, cs, flags, sp, ss;
};

#define STP_SYSCALL_REGISTERS_32 STP_RBX, STP_RCX, STP_RDX, STP_RSI, STP_RDI, STP_RBP
#define STP_PRIVILEGE_LEVEL 3
#define STP_USER_32_CS 0x23

#define user_mode(regs) (((regs)->cs & STP_PRIVILEGE_LEVEL) != 0)
#define user_64bit_mode(regs) ((unsigned short)(regs)->cs != STP_USER_32_CS)
#define instruction_pointer(regs) ((regs)->ip)

#endif
