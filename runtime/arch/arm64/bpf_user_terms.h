/* SPDX-License-Identifier: GPL-2.0 */
/* What user_calls.h takes from the kernel's headers, for the runtime for BPF. */
#ifndef STP_ARCH_BPF_USER_TERMS_H
#define STP_ARCH_BPF_USER_TERMS_H

struct pt_regs {
	unsigned long regs[STP_SP], sp, pc, pstate;
};

#define PSR_BTYPE_MASK 0xc00UL
#define PSR_V_BIT 0x10000000
#define PSR_C_BIT 0x20000000
#define PSR_Z_BIT 0x40000000
#define PSR_N_BIT 0x80000000

/* A process has higher addresses only if it asks for them. */
#define TASK_SIZE_64 (1UL << 48)

#define procedure_link_pointer(registers) ((registers)->regs[STP_LR])

/* As it was when the thread was last switched out, or made. */
static inline unsigned long stp_user_thread_pointer(const struct pt_regs *regs)
{
	return STP_WORD_OF(bpf_task() + STP_OFFSET(task_struct, thread), thread_struct, uw);
}

#endif
