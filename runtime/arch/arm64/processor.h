/* SPDX-License-Identifier: GPL-2.0 */
/* What abi/processor.h asks for. */
#ifndef STP_ARCH_PROCESSOR_H
#define STP_ARCH_PROCESSOR_H

#include "../../abi/types.h"
#include "registers.h"

#define STP_INSTRUCTION_ALIGNMENT 4

STP_INLINE void stp_relax(void)
{
	__asm__ volatile("yield" ::: "memory");
}

#define STP_CYCLES_A_SECOND 2000000000UL

/* The processor's own counter is closed, so this is the generic timer, scaled to a processor's
 * rate. */
STP_INLINE stp_u64 stp_read_cycles(void)
{
	stp_u64 count, rate;

	/* Without the barrier it may be read early, and a short interval come out negative. */
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(count));
	__asm__("mrs %0, cntfrq_el0" : "=r"(rate));
	return count * (STP_CYCLES_A_SECOND / (rate ?: STP_CYCLES_A_SECOND));
}

STP_INLINE unsigned long stp_stack_pointer(void)
{
	/* Naming the register as an input makes the compiler set up the caller's frame first. */
	register unsigned long stack_pointer __asm__("sp");
	unsigned long here;

	/* clang takes the register for a variable that is never set. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wuninitialized"
	__asm__ volatile("mov %0, %1" : "=r"(here) : "r"(stack_pointer));
#pragma GCC diagnostic pop
	return here;
}

#endif
