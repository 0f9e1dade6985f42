/* SPDX-License-Identifier: GPL-2.0 */
/* What a module would take from the kernel's headers for this processor. */
#ifndef STP_ARCH_BPF_MACHINE_H
#define STP_ARCH_BPF_MACHINE_H

#include "bpf/peek.h"

#define STP_PAGE_SHIFT (12 + 2 * STP_CONFIG(ARM64_16K_PAGES) + 4 * STP_CONFIG(ARM64_64K_PAGES))
#define STP_TIF_SIGPENDING 0
#define STP_PTE_SPECIAL (1LL << 56)
#define STP_PHYSICAL_BITS 48
/* It is in a register that BPF cannot read, and the task's copy is as old as its last switch. */
#define STP_HAS_THREAD_POINTER 0

/* How far above the base of a task's stack the registers of its program end. */
static inline stp_u64 stp_user_registers_end(void)
{
	stp_s64 shift = 14 + (STP_CONFIG(KASAN_GENERIC) | STP_CONFIG(KASAN_SW_TAGS));

	return 1ULL << (STP_CONFIG(VMAP_STACK) && shift < STP_PAGE_SHIFT ? STP_PAGE_SHIFT : shift);
}

#define stp_saved_syscall_number(regs) STP_PEEK(stp_s32, regs, pt_regs, syscallno)
#define stp_preempt_count() STP_PEEK(stp_u32, bpf_task(), thread_info, preempt_count)

/* Its lowest address is a multiple of this, which is twice its usual size. */
#define STP_INTERRUPT_STACK_ALIGNMENT 32768

#endif
