// SPDX-License-Identifier: GPL-2.0
/* The probed program's xmm registers. */
#include <linux/irqflags.h>
#include <asm/cpufeature.h>
#include <asm/ptrace.h>

#include "../compat/vector_state.h"
#include "core/native.h"

#define VECTOR_REGISTERS 16

#define CASE_OF_REGISTER(number)                                                                   \
	case number:                                                                               \
		asm volatile("movq %%xmm" #number ", %0" : "=r"(value));                           \
		break

static u64 read_from_processor(unsigned int number)
{
	u64 value = 0;

	switch (number) {
		CASE_OF_REGISTER(0);
		CASE_OF_REGISTER(1);
		CASE_OF_REGISTER(2);
		CASE_OF_REGISTER(3);
		CASE_OF_REGISTER(4);
		CASE_OF_REGISTER(5);
		CASE_OF_REGISTER(6);
		CASE_OF_REGISTER(7);
		CASE_OF_REGISTER(8);
		CASE_OF_REGISTER(9);
		CASE_OF_REGISTER(10);
		CASE_OF_REGISTER(11);
		CASE_OF_REGISTER(12);
		CASE_OF_REGISTER(13);
		CASE_OF_REGISTER(14);
		CASE_OF_REGISTER(15);
	}
	return value;
}

static u64 read_from_memory(unsigned int number)
{
	const union fpregs_state *state = stp_saved_vector_state(current);
	const u32 *words = &state->fxsave.xmm_space[4 * number];

	/* XSAVE does not store registers that are all zero. */
	if (boot_cpu_has(X86_FEATURE_XSAVE) && !(state->xsave.header.xfeatures & XFEATURE_MASK_SSE))
		return 0;
	return (u64)words[1] << 32 | words[0];
}

/* The lower 64 bits. */
STP_LONG_NATIVE(__vector_register, stp_s64 number)
{
	unsigned long flags;
	u64 value;

	if (!c->regs || !user_mode(c->regs) || (u64)number >= VECTOR_REGISTERS) {
		stp_fail(c, "vector registers can be read only in a probe on a program's code");
		return 0;
	}
	/* An interrupt may borrow the registers, and then leaves the thread's in memory. */
	local_irq_save(flags);
	value = test_thread_flag(TIF_NEED_FPU_LOAD) ? read_from_memory(number)
						    : read_from_processor(number);
	local_irq_restore(flags);
	return value;
}
