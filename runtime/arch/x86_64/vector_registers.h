/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the current thread's vector registers, in the processor or where the kernel has put them.
 */
#ifndef STP_ARCH_VECTOR_REGISTERS_H
#define STP_ARCH_VECTOR_REGISTERS_H

#include <asm/cpufeature.h>

#include "../../linux/compat/vector_state.h"

#define STP_VECTOR_REGISTERS 16

#define STP_CASE_OF_VECTOR(number)                                                                 \
	case number:                                                                               \
		asm volatile("movq %%xmm" #number ", %0" : "=r"(value));                           \
		break

static inline u64 stp_vector_in_processor(unsigned int number)
{
	u64 value = 0;

	switch (number) {
		STP_CASE_OF_VECTOR(0);
		STP_CASE_OF_VECTOR(1);
		STP_CASE_OF_VECTOR(2);
		STP_CASE_OF_VECTOR(3);
		STP_CASE_OF_VECTOR(4);
		STP_CASE_OF_VECTOR(5);
		STP_CASE_OF_VECTOR(6);
		STP_CASE_OF_VECTOR(7);
		STP_CASE_OF_VECTOR(8);
		STP_CASE_OF_VECTOR(9);
		STP_CASE_OF_VECTOR(10);
		STP_CASE_OF_VECTOR(11);
		STP_CASE_OF_VECTOR(12);
		STP_CASE_OF_VECTOR(13);
		STP_CASE_OF_VECTOR(14);
		STP_CASE_OF_VECTOR(15);
	}
	return value;
}

static inline u64 stp_vector_in_memory(unsigned int number)
{
	const union fpregs_state *state = stp_saved_vector_state(current);
	const u32 *words = &state->fxsave.xmm_space[4 * number];

	/* XSAVE does not store registers that are all zero. */
	if (boot_cpu_has(X86_FEATURE_XSAVE) && !(state->xsave.header.xfeatures & XFEATURE_MASK_SSE))
		return 0;
	return (u64)words[1] << 32 | words[0];
}

static inline bool stp_vectors_are_in_memory(void)
{
	return test_thread_flag(TIF_NEED_FPU_LOAD);
}

#endif
