/* SPDX-License-Identifier: GPL-2.0 */
/* The registers, and the orders in which DWARF and the calling conventions take them. */
#ifndef STP_ARCH_X86_64_REGISTERS_H
#define STP_ARCH_X86_64_REGISTERS_H

/* Indices into struct pt_regs, seen as an array of words. */
enum stp_register {
	STP_R15,
	STP_R14,
	STP_R13,
	STP_R12,
	STP_RBP,
	STP_RBX,
	STP_R11,
	STP_R10,
	STP_R9,
	STP_R8,
	STP_RAX,
	STP_RCX,
	STP_RDX,
	STP_RSI,
	STP_RDI,
	STP_ORIG_RAX,
	STP_RIP,
	STP_CS,
	STP_RFLAGS,
	STP_RSP,
	STP_SS,
	STP_REGISTER_COUNT,

	/* The names that every architecture has. */
	STP_PC = STP_RIP,
	STP_SP = STP_RSP,
	STP_FP = STP_RBP,
	STP_RESULT = STP_RAX,
};

#define STP_DWARF_REGISTERS                                                                        \
	STP_RAX, STP_RDX, STP_RCX, STP_RBX, STP_RSI, STP_RDI, STP_RBP, STP_RSP, STP_R8, STP_R9,    \
		STP_R10, STP_R11, STP_R12, STP_R13, STP_R14, STP_R15
#define STP_CALL_REGISTERS STP_RDI, STP_RSI, STP_RDX, STP_RCX, STP_R8, STP_R9
#define STP_SYSCALL_REGISTERS STP_RDI, STP_RSI, STP_RDX, STP_R10, STP_R8, STP_R9

#endif
