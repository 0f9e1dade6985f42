/* SPDX-License-Identifier: GPL-2.0 */
/* What a module would take from the kernel's headers for this processor. */
#ifndef STP_ARCH_BPF_MACHINE_H
#define STP_ARCH_BPF_MACHINE_H

#include "bpf/peek.h"

#define STP_PAGE_SHIFT 12
#define STP_TIF_SIGPENDING 2
#define STP_PTE_SPECIAL (1LL << 9)
#define STP_PHYSICAL_BITS 52
#define STP_HAS_THREAD_POINTER 1

/* How far above the base of a task's stack the registers of its program end. */
static inline stp_u64 stp_user_registers_end(void)
{
	const stp_u64 usual = 16384, room_for_fred = 16;

	return (usual << STP_CONFIG(KASAN)) - STP_CONFIG(X86_FRED) * room_for_fred;
}

#define stp_saved_syscall_number(regs) STP_PEEK(stp_s32, regs, pt_regs, orig_ax)

static inline stp_u32 stp_preempt_count(void)
{
	stp_u64 hot = STP_KERNEL_SYMBOL(pcpu_hot);
	stp_u64 count = STP_SIZE(pcpu_hot) > 0 ? hot + STP_OFFSET(pcpu_hot, preempt_count)
					       : STP_KERNEL_SYMBOL(__preempt_count);

	return stp_peek(count + stp_per_cpu_offset(bpf_cpu()), sizeof(stp_u32));
}

/* BPF cannot read %gs. A 32-bit program's C library takes the first of the thread's segments. */
static inline stp_u64 stp_thread_pointer(_Bool is_32_bit)
{
	stp_u64 thread = bpf_task() + STP_OFFSET(task_struct, thread), segment;

	if (!is_32_bit)
		return STP_PEEK(stp_u64, thread, thread_struct, fsbase);
	segment = STP_PEEK(stp_u64, thread, thread_struct, tls_array);
	return (segment >> 16 & 0xffffff) | segment >> 56 << 24;
}

/* Its lowest address is a multiple of this. */
#define STP_INTERRUPT_STACK_ALIGNMENT 4096

#endif
