/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's frame needs of the processor. */
#ifndef STP_ARCH_MACHINE_H
#define STP_ARCH_MACHINE_H

#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/cputype.h>

#include "linux/frame.h"

/* How many times larger KASAN makes the stacks, as a power of two. */
#define STP_STACK_ORDER KASAN_THREAD_SHIFT
/* In PAR_EL1: 0 for a device's memory. */
#define STP_OUTER_CACHING GENMASK_ULL(63, 60)

/* The architecture keeps maker 0 for software, and QEMU's "max" processor has it. */
static inline bool stp_is_emulated(void)
{
	return read_cpuid_implementor() == 0;
}

/* The rate of stp_read_cycles(). */
#define stp_cycles_khz() (STP_CYCLES_A_SECOND / MSEC_PER_SEC)

/* In a task switch or an exec, the next address space is loaded before `current` says so. */
static inline bool stp_has_own_address_space(void)
{
	if (!current->mm)
		return false;
	return system_uses_ttbr0_pan() ||
	       (read_sysreg(ttbr0_el1) & ~(TTBR_ASID_MASK | TTBR_CNP_BIT)) ==
		       phys_to_ttbr(__lm_to_phys((u64)current->mm->pgd));
}

/* The kernel's own function may take a lock to check the destination. */
static inline bool stp_load_from_user(void *to, u64 address, size_t bytes)
{
	const void __user *from = (const void __user *)untagged_addr(address);
	size_t left;

	if (!access_ok(from, bytes) || !stp_has_own_address_space())
		return false;
	pagefault_disable();
	left = raw_copy_from_user(to, from, bytes);
	pagefault_enable();
	return !left;
}

static inline bool stp_is_normal_memory(u64 address)
{
	u64 before = read_sysreg(par_el1), translation;

	asm volatile("at s1e1r, %0\nisb" : : "r"(address) : "memory");
	translation = read_sysreg_par();
	write_sysreg(before, par_el1);
	return !(translation & SYS_PAR_EL1_F) && translation & STP_OUTER_CACHING;
}

/*
 * Whether an access can do no worse than fault. The kernel does not survive one that a device
 * rejects, and some processors would let it read a program's memory.
 */
static inline bool stp_is_safe_to_touch(u64 address, size_t bytes)
{
	u64 last = address + bytes - 1;
	unsigned long flags;
	bool is_safe = true;

	address = (u64)__tag_reset(address);
	if (!bytes || (__is_lm_address(address) && __is_lm_address(last)))
		return true;
	if (address < PAGE_OFFSET)
		return false;
	local_irq_save(flags);
	for (u64 page = address >> PAGE_SHIFT; page <= last >> PAGE_SHIFT && is_safe; page++)
		is_safe = stp_is_normal_memory(page << PAGE_SHIFT);
	local_irq_restore(flags);
	return is_safe;
}

/* There is none: an interrupt's stack has the size and alignment of a task's. */
static inline struct stp_stack stp_special_stack(void)
{
	return (struct stp_stack){};
}

#endif
