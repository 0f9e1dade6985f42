/* SPDX-License-Identifier: GPL-2.0 */
/* The names by which scripts know the registers, and how 32-bit programs use them. */
#ifndef STP_ARCH_NAMED_REGISTERS_H
#define STP_ARCH_NAMED_REGISTERS_H

#include <linux/kernel.h>
#include <linux/string.h>
#include <asm/ptrace.h>

#include "registers.h"
#ifndef STP_BPF_TARGET
#include "syscalls.h"
#endif

/* X(index without its prefix, name), in the order of print_regs(). */
#define STP_NAMED_REGISTERS(X)                                                                     \
	X(RAX, ax)                                                                                 \
	X(RBX, bx)                                                                                 \
	X(RCX, cx)                                                                                 \
	X(RDX, dx)                                                                                 \
	X(RSI, si)                                                                                 \
	X(RDI, di)                                                                                 \
	X(RBP, bp)                                                                                 \
	X(RSP, sp)                                                                                 \
	X(R8, r8)                                                                                  \
	X(R9, r9)                                                                                  \
	X(R10, r10)                                                                                \
	X(R11, r11)                                                                                \
	X(R12, r12)                                                                                \
	X(R13, r13)                                                                                \
	X(R14, r14)                                                                                \
	X(R15, r15)                                                                                \
	X(RIP, ip)                                                                                 \
	X(RFLAGS, flags)                                                                           \
	X(ORIG_RAX, orig_ax)                                                                       \
	X(CS, cs)                                                                                  \
	X(SS, ss)

#define STP_CHECK_OFFSET(ours, theirs)                                                             \
	static_assert(STP_##ours * sizeof(long) == offsetof(struct pt_regs, theirs));
STP_NAMED_REGISTERS(STP_CHECK_OFFSET)
static_assert(STP_REGISTER_COUNT * sizeof(long) == sizeof(struct pt_regs));

#define STP_REGISTER_NAMES_HINT "rax, eax, r8, rip and flags"

/* For a name that `find` does not know: "rax" is the whole of "ax", and "eax" its lower half. */
static inline int stp_register_by_other_name(const char *name, int (*find)(const char *name),
					     bool *is_half)
{
	if (!strcmp(name, "orig_rax") || !strcmp(name, "orig_eax")) {
		*is_half = !strcmp(name, "orig_eax");
		return STP_ORIG_RAX;
	}
	*is_half = name[0] == 'e';
	if ((name[0] == 'r' || name[0] == 'e' || name[0] == 'x') && name[1] != 'r')
		return find(name + 1);
	return -1;
}

/* The bits of a word of struct pt_regs that are the register's. */
static inline u64 stp_register_bits(enum stp_register index)
{
	return index == STP_CS || index == STP_SS ? U16_MAX : U64_MAX;
}

static inline bool stp_is_32_bit_process(struct pt_regs *regs)
{
	return user_mode(regs) && !user_64bit_mode(regs);
}

/* A 32-bit function's first arguments. With STP_USE_REGPARM, only as many as regparm() says. */
#define STP_CALL_REGISTERS_32 STP_RAX, STP_RDX, STP_RCX
#define STP_USE_REGPARM 1

/* The stack pointer at a function's entry points at the return address. */
static inline u64 stp_stack_arguments(struct pt_regs *regs, size_t word_bytes)
{
	return regs->sp + word_bytes;
}

#endif
