/* SPDX-License-Identifier: GPL-2.0 */
/* How a program calls, jumps and returns. All is for the current thread. */
#ifndef STP_ARCH_USER_CALLS_H
#define STP_ARCH_USER_CALLS_H

#ifndef STP_BPF_TARGET
#include <linux/sched.h>
#include <linux/uaccess.h>
#endif

#include "uprobe_hazards.h"

#define STP_FIRST_SAVED_REGISTER 19
#define STP_SAVED_REGISTER_COUNT 11
#define STP_CALL_MOVES_STACK false

/* The address that a jump to `value` leads to. Above it may lie a signature and a tag. */
static inline unsigned long stp_user_code_address(const struct pt_regs *regs, unsigned long value)
{
	return value & (TASK_SIZE_64 - 1);
}

/* 0 if it cannot be read. */
static inline unsigned long stp_user_word(const struct pt_regs *regs, unsigned long address)
{
	unsigned long word;

	return get_user(word, (unsigned long __user *)address) ? 0 : word;
}

#ifndef STP_BPF_TARGET
static inline unsigned long stp_user_thread_pointer(const struct pt_regs *regs)
{
	return read_sysreg(tpidr_el0);
}
#endif

static inline unsigned long stp_goroutine_in_register(const struct pt_regs *regs)
{
	return regs->regs[28];
}

/* Go's assembly keeps the register too, so there is no need of another place. */
static inline unsigned long stp_goroutine_in_memory(const struct pt_regs *regs)
{
	return 0;
}

/* Those that a callee must keep. */
static inline void stp_get_saved_registers(const struct pt_regs *regs, unsigned long *saved)
{
	for (int i = 0; i < STP_SAVED_REGISTER_COUNT; i++)
		saved[i] = regs->regs[STP_FIRST_SAVED_REGISTER + i];
}

/* At a function's entry or exit. */
static inline unsigned long stp_user_return_address(const struct pt_regs *regs)
{
	return stp_user_code_address(regs, procedure_link_pointer(regs));
}

/* At an exit. No return pops anything. */
static inline unsigned long stp_stack_after_return(const struct pt_regs *regs, unsigned long popped)
{
	return regs->sp;
}

/*
 * For a thread that has got to the return address `address`. Gives the one that it last returned
 * to, which a return leaves in its register, and stores the stack pointer that the callee had.
 */
static inline unsigned long stp_last_return(const struct pt_regs *regs, unsigned long address,
					    unsigned long *stack)
{
	*stack = regs->sp;
	/* Assembly may keep it in a register that callers do not, and return through that. */
	for (int i = 1; i < STP_FIRST_SAVED_REGISTER; i++)
		if (regs->regs[i] == address)
			return address;
	return stp_user_return_address(regs);
}

static inline bool stp_follows_direct_call(unsigned long return_address)
{
	u32 word;

	return !get_user(word, (u32 __user *)return_address - 1) &&
	       (word & 0xfc000000) == 0x94000000;
}

/* Of a conditional jump. Codes come in pairs, of which the odd one is the opposite. */
static inline bool stp_flags_meet(const struct pt_regs *regs, unsigned int code)
{
	bool is_zero = regs->pstate & PSR_Z_BIT, has_carry = regs->pstate & PSR_C_BIT;
	bool has_sign = regs->pstate & PSR_N_BIT, has_overflow = regs->pstate & PSR_V_BIT;
	const bool even_conditions[] = {
		is_zero,
		has_carry,
		has_sign,
		has_overflow,
		has_carry && !is_zero,
		has_sign == has_overflow,
		!is_zero && has_sign == has_overflow,
	};

	return code / 2 >= ARRAY_SIZE(even_conditions) || even_conditions[code / 2] != code % 2;
}

/*
 * At each hit of a uprobe, before the kernel runs the instruction. Where it only simulates one, it
 * leaves the note that a jump through a pointer has just been made. If the next instruction is in a
 * page that checks the targets of such jumps, the program then dies.
 */
static inline void stp_ready_for_probed_instruction(struct pt_regs *regs)
{
	regs->pstate &= ~PSR_BTYPE_MASK;
}

/* These four look at STP_HAZARD_BYTES bytes of code. */

static inline u32 stp_word_of_code(const u8 *code)
{
	return code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24;
}

/* Code is aligned with nop, which the kernel accepts. */
static inline unsigned int stp_refused_padding(const u8 *code)
{
	return 0;
}

static inline bool stp_is_breakpoint(const u8 *code)
{
	return stp_word_of_code(code) == 0xd42000a0; /* brk #5 */
}

/* These, udf and any other brk, follow a call that never returns. */
static inline bool stp_is_dead_end(const u8 *code)
{
	u32 word = stp_word_of_code(code);

	return word <= 0xffff || ((word & 0xffe0001f) == 0xd4200000 && !stp_is_breakpoint(code));
}

static inline bool stp_must_not_probe(const struct pt_regs *regs, const u8 *code)
{
	return !stp_is_breakpoint(code) && stp_uprobe_is_unsafe(stp_word_of_code(code));
}

#endif
