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
/* clang-format off */
#define STP_NAMED_REGISTERS(X) \
	X(X0, x0) X(X1, x1) X(X2, x2) X(X3, x3) X(X4, x4) X(X5, x5) \
	X(X6, x6) X(X7, x7) X(X8, x8) X(X9, x9) X(X10, x10) X(X11, x11) \
	X(X12, x12) X(X13, x13) X(X14, x14) X(X15, x15) X(X16, x16) X(X17, x17) \
	X(X18, x18) X(X19, x19) X(X20, x20) X(X21, x21) X(X22, x22) X(X23, x23) \
	X(X24, x24) X(X25, x25) X(X26, x26) X(X27, x27) X(X28, x28) X(X29, x29) \
	X(X30, x30) X(SP, sp) X(PC, pc) X(PSTATE, pstate) X(ORIG_X0, orig_x0)
/* clang-format on */

static_assert(STP_X0 * sizeof(long) == offsetof(struct pt_regs, regs));
static_assert(STP_SP * sizeof(long) == offsetof(struct pt_regs, sp));
static_assert(STP_PC * sizeof(long) == offsetof(struct pt_regs, pc));
static_assert(STP_PSTATE * sizeof(long) == offsetof(struct pt_regs, pstate));
static_assert(STP_ORIG_X0 * sizeof(long) == offsetof(struct pt_regs, orig_x0));

#define STP_REGISTER_NAMES_HINT "x0, w0, fp, lr, sp, pc and pstate"

/* For a name that `find` does not know: "w0" is the lower half of "x0". */
static inline int stp_register_by_other_name(const char *name, int (*find)(const char *name),
					     bool *is_half)
{
	char whole[sizeof("x30")];

	*is_half = name[0] == 'w';
	if (!strcmp(name, "fp"))
		return STP_FP;
	if (!strcmp(name, "lr"))
		return STP_LR;
	if (!*is_half || strscpy(whole, name, sizeof(whole)) < 0)
		return -1;
	whole[0] = 'x';
	return find(whole);
}

/* The bits of a word of struct pt_regs that are the register's. */
static inline u64 stp_register_bits(enum stp_register index)
{
	return U64_MAX;
}

static inline bool stp_is_32_bit_process(struct pt_regs *regs)
{
	return compat_user_mode(regs);
}

/* A 32-bit function's first arguments. With STP_USE_REGPARM, only as many as regparm() says. */
#define STP_CALL_REGISTERS_32 STP_X0, STP_X1, STP_X2, STP_X3
#define STP_USE_REGPARM 0

static inline u64 stp_stack_arguments(struct pt_regs *regs, size_t word_bytes)
{
	return word_bytes == sizeof(u32) ? regs->compat_sp : regs->sp;
}

#endif
