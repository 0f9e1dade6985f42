/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's frame needs of the processor. */
#ifndef STP_ARCH_MACHINE_H
#define STP_ARCH_MACHINE_H

#include <linux/uaccess.h>
#include <asm/cpufeature.h>
#include <asm/tsc.h>
#include <asm/unwind.h>

#include "linux/frame.h"

/* How many times larger KASAN makes the stacks, as a power of two. */
#define STP_STACK_ORDER KASAN_STACK_ORDER
#define STP_HYPERVISOR_LEAF 0x40000000

static inline bool stp_is_emulated(void)
{
	u32 leaf = STP_HYPERVISOR_LEAF, name[3];

	asm("cpuid" : "+a"(leaf), "=b"(name[0]), "=c"(name[1]), "=d"(name[2]));
	return boot_cpu_has(X86_FEATURE_HYPERVISOR) && !memcmp(name, "TCGTCGTCGTCG", sizeof(name));
}

/* The rate of stp_read_cycles(). */
#define stp_cycles_khz() tsc_khz

/* This one also knows when another process's address space is loaded. */
#define stp_load_from_user(to, from, bytes)                                                        \
	(!copy_from_user_nmi(to, (const void __user *)(from), bytes))

/* Whether an access can do no worse than fault. */
#define stp_is_safe_to_touch(address, bytes) true

/* The bounds of an interrupt's or an exception's stack, which only the unwinder can tell a module.
 */
static inline struct stp_stack stp_special_stack(void)
{
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	return (struct stp_stack){ (unsigned long)state.stack_info.begin,
				   (unsigned long)state.stack_info.end };
}

#endif
