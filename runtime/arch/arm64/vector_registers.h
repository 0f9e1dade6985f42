/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the current thread's vector registers, in the processor or where the kernel has put them.
 */
#ifndef STP_ARCH_VECTOR_REGISTERS_H
#define STP_ARCH_VECTOR_REGISTERS_H

#include <linux/sched.h>
#include <asm/cpufeature.h>
#include <asm/fpsimd.h>

#define STP_VECTOR_REGISTERS 32

#define STP_CASE_OF_VECTOR(number)                                                                 \
	case number:                                                                               \
		asm volatile(".arch_extension fp\n\tfmov %0, d" #number : "=r"(value));            \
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
		STP_CASE_OF_VECTOR(16);
		STP_CASE_OF_VECTOR(17);
		STP_CASE_OF_VECTOR(18);
		STP_CASE_OF_VECTOR(19);
		STP_CASE_OF_VECTOR(20);
		STP_CASE_OF_VECTOR(21);
		STP_CASE_OF_VECTOR(22);
		STP_CASE_OF_VECTOR(23);
		STP_CASE_OF_VECTOR(24);
		STP_CASE_OF_VECTOR(25);
		STP_CASE_OF_VECTOR(26);
		STP_CASE_OF_VECTOR(27);
		STP_CASE_OF_VECTOR(28);
		STP_CASE_OF_VECTOR(29);
		STP_CASE_OF_VECTOR(30);
		STP_CASE_OF_VECTOR(31);
	}
	return value;
}

static inline u64 stp_vector_in_memory(unsigned int number)
{
	struct thread_struct *thread = &current->thread;
	const u8 *scalable = thread->sve_state;

	/* Each of these registers is the start of one of SVE's. */
	if (thread->fp_type == FP_STATE_SVE && scalable)
		return *(const u64 *)(scalable + number * thread_get_cur_vl(thread));
	return thread->uw.fpsimd_state.vregs[number];
}

static inline bool stp_vectors_are_in_memory(void)
{
	return !system_supports_fpsimd() || test_thread_flag(TIF_FOREIGN_FPSTATE);
}

#endif
