/* SPDX-License-Identifier: GPL-2.0 */
/* What user_calls.h takes from the kernel's headers, for the runtime for BPF. */
#ifndef STP_ARCH_BPF_USER_TERMS_H
#define STP_ARCH_BPF_USER_TERMS_H

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
	unsigned long ip, cs, flags, sp, ss;
};

#define X86_EFLAGS_CF 0x1
#define X86_EFLAGS_PF 0x4
#define X86_EFLAGS_ZF 0x40
#define X86_EFLAGS_SF 0x80
#define X86_EFLAGS_OF 0x800

/* The second is Xen's. */
#define user_64bit_mode(regs) ((u16)(regs)->cs == 0x33 || (u16)(regs)->cs == 0xe033)

/* 0 in a program of 32 bits. */
static inline unsigned long stp_user_thread_pointer(const struct pt_regs *regs)
{
	return STP_WORD_OF(bpf_task() + STP_OFFSET(task_struct, thread), thread_struct, fsbase);
}

#define STP_CURRENT_FS_BASE stp_user_thread_pointer(regs)

#endif
