/* SPDX-License-Identifier: GPL-2.0 */
/* Instructions on which the kernel accepts a uprobe, and then changes what the program does. */
#ifndef STP_ARCH_UPROBE_HAZARDS_H
#define STP_ARCH_UPROBE_HAZARDS_H

#include "../../abi/types.h"

#define STP_HAZARD_BYTES 16
#define STP_MOST_PREFIXES 10

/* Of those that the kernel accepts, and other than REX. */
static inline int stp_is_prefix(stp_u8 byte)
{
	return (byte >= 0x64 && byte <= 0x67) || byte == 0xf2 || byte == 0xf3;
}

/*
 * The kernel takes an AVX instruction for the one-byte instruction that has the same opcode. If
 * that is a jump or nop, it skips the instruction; if a call or return, it resumes in the wrong
 * place.
 */
static inline int stp_is_misread_in_avx(stp_u8 opcode)
{
	return (opcode >= 0x70 && opcode <= 0x7f) || (opcode >= 0xe8 && opcode <= 0xeb) ||
	       opcode == 0x90 || opcode == 0x9a || opcode == 0x9d || opcode == 0xc2 ||
	       opcode == 0xc3 || opcode == 0xca || opcode == 0xcb;
}

/* `code` has STP_HAZARD_BYTES bytes. */
static inline int stp_uprobe_would_harm(const stp_u8 *code, int is_64_bit)
{
	stp_u8 rex = 0;

	for (int i = 0; i < STP_MOST_PREFIXES && stp_is_prefix(*code); i++)
		code++;
	if (is_64_bit && (*code & 0xf0) == 0x40)
		rex = *code++;
	switch (*code) {
	case 0xc5:
		return stp_is_misread_in_avx(code[2]);
	case 0xc4:
		return stp_is_misread_in_avx(code[3]);
	case 0x62:
		return stp_is_misread_in_avx(code[4]);
	case 0x90: /* The exchange of rax and r8 is skipped as a nop. */
		return rex & 1;
	case 0x9c: /* pushf stores the trap flag with which the kernel steps it. */
		return 1;
	case 0x0f: /* A system call would run with signals held back. */
		return code[1] == 0x05 || (!is_64_bit && code[1] == 0x34);
	case 0xcd: /* The kernel refuses the system call of 32 bits, but may not say so. */
		return !is_64_bit;
	default:
		return 0;
	}
}

#endif
