// SPDX-License-Identifier: GPL-2.0
/* The probed program's vector registers. */
#include <linux/irqflags.h>
#include <asm/ptrace.h>

#include "abi/processor.h"
#include "core/native.h"
#include STP_ARCH_FILE(vector_registers.h)

/* The lower 64 bits. */
STP_LONG_NATIVE(__vector_register, stp_s64 number)
{
	unsigned long flags;
	u64 value;

	if (!c->regs || !user_mode(c->regs) || (u64)number >= STP_VECTOR_REGISTERS) {
		stp_fail(c, "vector registers can be read only in a probe on a program's code");
		return 0;
	}
	/* An interrupt may borrow the registers, and then leaves the thread's in memory. */
	local_irq_save(flags);
	value = stp_vectors_are_in_memory() ? stp_vector_in_memory(number)
					    : stp_vector_in_processor(number);
	local_irq_restore(flags);
	return value;
}
