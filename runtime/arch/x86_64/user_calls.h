/* SPDX-License-Identifier: GPL-2.0 */
/* How a program of 64 or of 32 bits calls, jumps and returns. All is for the current thread. */
#ifndef STP_ARCH_USER_CALLS_H
#define STP_ARCH_USER_CALLS_H

#ifndef STP_BPF_TARGET
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <asm/desc.h>

#define STP_CURRENT_FS_BASE current->thread.fsbase
#endif

#include "uprobe_hazards.h"

#define STP_SAVED_REGISTER_COUNT 6
#define STP_CALL_MOVES_STACK true

/* What a 32-bit function may take off the stack besides its return address. */
#define STP_MOST_POPPED_BYTES 256

static inline bool stp_has_long_words(const struct pt_regs *regs)
{
	return user_64bit_mode((struct pt_regs *)regs);
}

static inline unsigned long stp_user_word_bytes(const struct pt_regs *regs)
{
	return stp_has_long_words(regs) ? sizeof(u64) : sizeof(u32);
}

/* The address that a jump to `value` leads to. */
static inline unsigned long stp_user_code_address(const struct pt_regs *regs, unsigned long value)
{
	return stp_has_long_words(regs) ? value : (u32)value;
}

/* 0 if it cannot be read. */
static inline unsigned long stp_user_word(const struct pt_regs *regs, unsigned long address)
{
	unsigned long word;
	u32 narrow;

	if (stp_has_long_words(regs))
		return get_user(word, (unsigned long __user *)address) ? 0 : word;
	return get_user(narrow, (u32 __user *)(unsigned long)(u32)address) ? 0 : narrow;
}

#ifndef STP_BPF_TARGET
static inline unsigned long stp_user_thread_pointer(const struct pt_regs *regs)
{
	unsigned int selector, entry;

	if (stp_has_long_words(regs))
		return current->thread.fsbase;
	savesegment(gs, selector);
	entry = (u16)selector / sizeof(struct desc_struct) - GDT_ENTRY_TLS_MIN;
	return entry < GDT_ENTRY_TLS_ENTRIES ? get_desc_base(&current->thread.tls_array[entry]) : 0;
}
#endif

static inline unsigned long stp_goroutine_in_register(const struct pt_regs *regs)
{
	return regs->r14;
}

/* Go's assembly need not keep r14, as the goroutine is also in the thread's local storage. */
static inline unsigned long stp_goroutine_in_memory(const struct pt_regs *regs)
{
	return stp_user_word(regs, STP_CURRENT_FS_BASE - sizeof(long));
}

/* Those that a callee must keep. */
static inline void stp_get_saved_registers(const struct pt_regs *regs, unsigned long *saved)
{
	bool is_long = stp_has_long_words(regs);

	saved[0] = regs->bx;
	saved[1] = regs->bp;
	saved[2] = is_long ? regs->r12 : regs->si;
	saved[3] = is_long ? regs->r13 : regs->di;
	saved[4] = is_long ? regs->r14 : 0;
	saved[5] = is_long ? regs->r15 : 0;
}

/* At a function's entry or exit. */
static inline unsigned long stp_user_return_address(const struct pt_regs *regs)
{
	return stp_user_word(regs, regs->sp);
}

/* At an exit that takes `popped` bytes of arguments off the stack. */
static inline unsigned long stp_stack_after_return(const struct pt_regs *regs, unsigned long popped)
{
	return regs->sp + stp_user_word_bytes(regs) + popped;
}

/*
 * For a thread that has got to the return address `address`. Gives the one that it last returned
 * to, which a return leaves below the stack, and stores the stack pointer that the callee had.
 */
static inline unsigned long stp_last_return(const struct pt_regs *regs, unsigned long address,
					    unsigned long *stack)
{
	*stack = regs->sp - stp_user_word_bytes(regs);
	for (unsigned long popped = 0; !stp_has_long_words(regs) && popped <= STP_MOST_POPPED_BYTES;
	     popped += sizeof(u32)) {
		if (stp_user_word(regs, *stack - popped) == address) {
			*stack -= popped;
			break;
		}
	}
	return stp_user_word(regs, *stack);
}

static inline bool stp_follows_direct_call(unsigned long return_address)
{
	u8 opcode;

	return !get_user(opcode, (u8 __user *)(return_address - 5)) && opcode == 0xe8;
}

/* Of a conditional jump. Codes come in pairs, of which the odd one is the opposite. */
static inline bool stp_flags_meet(const struct pt_regs *regs, unsigned int code)
{
	unsigned long flags = regs->flags;
	bool is_zero = flags & X86_EFLAGS_ZF, has_carry = flags & X86_EFLAGS_CF;
	bool has_sign = flags & X86_EFLAGS_SF, has_overflow = flags & X86_EFLAGS_OF;
	const bool even_conditions[] = {
		has_overflow,
		has_carry,
		is_zero,
		has_carry || is_zero,
		has_sign,
		flags & X86_EFLAGS_PF,
		has_sign != has_overflow,
		is_zero || has_sign != has_overflow,
	};

	return even_conditions[code / 2 % ARRAY_SIZE(even_conditions)] != code % 2;
}

/* At each hit of a uprobe, before the kernel runs the instruction. */
static inline void stp_ready_for_probed_instruction(struct pt_regs *regs)
{
}

/* These four look at STP_HAZARD_BYTES bytes of code. */

/* Assemblers align code with a no-op that has a segment prefix, which the kernel refuses. */
static inline unsigned int stp_refused_padding(const u8 *code)
{
	static const u8 long_nop[] = { 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0 };
	size_t prefixes = 0;

	while (prefixes < STP_HAZARD_BYTES && code[prefixes] == 0x66)
		prefixes++;
	if (STP_HAZARD_BYTES - prefixes < sizeof(long_nop) ||
	    memcmp(code + prefixes, long_nop, sizeof(long_nop)))
		return 0;
	return prefixes + sizeof(long_nop);
}

static inline bool stp_is_breakpoint(const u8 *code)
{
	return code[0] == 0xcc;
}

/* These, hlt and ud2, follow a call that never returns. */
static inline bool stp_is_dead_end(const u8 *code)
{
	return code[0] == 0xf4 || (code[0] == 0x0f && code[1] == 0x0b);
}

static inline bool stp_must_not_probe(const struct pt_regs *regs, const u8 *code)
{
	return stp_uprobe_would_harm(code, stp_has_long_words(regs));
}

#endif
