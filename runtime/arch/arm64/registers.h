/* SPDX-License-Identifier: GPL-2.0 */
/* The registers, and the orders in which DWARF and the calling conventions take them. */
#ifndef STP_ARCH_ARM64_REGISTERS_H
#define STP_ARCH_ARM64_REGISTERS_H

/* Indices into struct pt_regs, seen as an array of words. */
enum stp_register {
	STP_X0,
	STP_X1,
	STP_X2,
	STP_X3,
	STP_X4,
	STP_X5,
	STP_X6,
	STP_X7,
	STP_X8,
	STP_X9,
	STP_X10,
	STP_X11,
	STP_X12,
	STP_X13,
	STP_X14,
	STP_X15,
	STP_X16,
	STP_X17,
	STP_X18,
	STP_X19,
	STP_X20,
	STP_X21,
	STP_X22,
	STP_X23,
	STP_X24,
	STP_X25,
	STP_X26,
	STP_X27,
	STP_X28,
	STP_X29,
	STP_X30,
	STP_SP,
	STP_PC,
	STP_PSTATE,
	STP_ORIG_X0,
	STP_REGISTER_COUNT,

	/* The names that every architecture has, with STP_SP and STP_PC. */
	STP_FP = STP_X29,
	STP_RESULT = STP_X0,

	STP_LR = STP_X30,
};

#define STP_DWARF_REGISTERS                                                                        \
	STP_X0, STP_X1, STP_X2, STP_X3, STP_X4, STP_X5, STP_X6, STP_X7, STP_X8, STP_X9, STP_X10,   \
		STP_X11, STP_X12, STP_X13, STP_X14, STP_X15, STP_X16, STP_X17, STP_X18, STP_X19,   \
		STP_X20, STP_X21, STP_X22, STP_X23, STP_X24, STP_X25, STP_X26, STP_X27, STP_X28,   \
		STP_X29, STP_X30, STP_SP
#define STP_CALL_REGISTERS STP_X0, STP_X1, STP_X2, STP_X3, STP_X4, STP_X5, STP_X6, STP_X7
/* The result takes the place of x0. */
#define STP_SYSCALL_REGISTERS STP_ORIG_X0, STP_X1, STP_X2, STP_X3, STP_X4, STP_X5

#endif
