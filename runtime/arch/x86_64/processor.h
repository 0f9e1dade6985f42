/* SPDX-License-Identifier: GPL-2.0 */
/* What abi/processor.h asks for. */
#ifndef STP_ARCH_PROCESSOR_H
#define STP_ARCH_PROCESSOR_H

#include "../../abi/types.h"
#include "registers.h"

#define STP_INSTRUCTION_ALIGNMENT 1

STP_INLINE void stp_relax(void)
{
	__builtin_ia32_pause();
}

STP_INLINE stp_u64 stp_read_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

STP_INLINE unsigned long stp_stack_pointer(void)
{
	/* Naming the register as an input makes the compiler set up the caller's frame first. */
	register unsigned long stack_pointer __asm__("rsp");
	unsigned long here;

	/* clang takes the register for a variable that is never set. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
	__asm__ volatile("mov %1, %0" : "=r"(here) : "r"(stack_pointer));
#pragma GCC diagnostic pop
	return here;
}

#endif
