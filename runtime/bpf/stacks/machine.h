/* SPDX-License-Identifier: GPL-2.0 */
/* What stacks need to know of the probed architecture, with none of the kernel's headers. */
#ifndef STP_BPF_STACKS_MACHINE_H
#define STP_BPF_STACKS_MACHINE_H

#include "space.h"

#define STP_IS_ARM64_x86_64 0
#define STP_IS_ARM64_arm64 1
#define STP_JOINED_AS_IS(front, back) front##back
#define STP_JOINED(front, back) STP_JOINED_AS_IS(front, back)

#if STP_JOINED(STP_IS_ARM64_, STP_BPF_TARGET)

#define STP_MOST_BYTES_STEPPED 4
#define STP_HOOKS_MAY_SHOW_CALLER 0

static inline bool stp_stopped_user_code(const unsigned long *registers)
{
	const unsigned long mode_bits = 0xf;

	return !(registers[STP_PSTATE] & mode_bits);
}

static inline bool stp_stopped_narrow_code(const unsigned long *registers)
{
	const unsigned long aarch32 = 0x10;

	return registers[STP_PSTATE] & aarch32;
}

/* At a function's first instruction, where frame pointers lead past the caller. */
static inline unsigned long stp_caller_at_entry(const unsigned long *registers)
{
	const unsigned long above_48_bits = ~0UL << 48;

	/* That strips any signature. */
	return registers[STP_LR] | above_48_bits;
}

/* The kernel notes it when the thread leaves its CPU. */
static inline stp_u64 stp_saved_thread_pointer(stp_u64 thread)
{
	return STP_WORD_OF(thread, thread_struct, uw);
}

#else

#define STP_MOST_BYTES_STEPPED 15
/* ftrace makes a frame for it, and a breakpoint does not. */
#define STP_HOOKS_MAY_SHOW_CALLER 1

static inline bool stp_stopped_user_code(const unsigned long *registers)
{
	const unsigned long ring_bits = 3;

	return registers[STP_CS] & ring_bits;
}

static inline bool stp_stopped_narrow_code(const unsigned long *registers)
{
	const stp_u16 narrow_selector = 0x23;

	return (stp_u16)registers[STP_CS] == narrow_selector;
}

static inline unsigned long stp_caller_at_entry(const unsigned long *registers)
{
	return stp_peek(registers[STP_SP], sizeof(long));
}

static inline stp_u64 stp_saved_thread_pointer(stp_u64 thread)
{
	return STP_WORD_OF(thread, thread_struct, fsbase);
}

#endif

/* Where the kernel has the current thread's registers of user space, at the top of its stack. */
static inline stp_u64 stp_place_of_user_registers(void)
{
	/* By way of memory, so that the verifier takes it for a number. */
	volatile stp_u64 address = bpf_task_registers(0);

	return address;
}

#endif
