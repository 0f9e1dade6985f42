/* SPDX-License-Identifier: GPL-2.0 */
/* The few instructions that are looked for in the kernel's code. */
#ifndef STP_ARCH_INSTRUCTIONS_H
#define STP_ARCH_INSTRUCTIONS_H

#include <linux/bitops.h>

#define STP_NOP 0xd503201f
#define STP_BTI_C 0xd503245f
#define STP_MOVE_LINK_TO_X9 0xaa1e03e9
#define STP_KPROBE_BREAK 0xd4200080

static inline bool stp_is_direct_call(u32 instruction)
{
	return instruction >> 26 == 0x25;
}

static inline unsigned long stp_target_of_call(u32 instruction, unsigned long address)
{
	return address + (long)sign_extend32(instruction, 25) * sizeof(u32);
}

/* add x29, sp, #N */
static inline bool stp_sets_frame_pointer(u32 instruction)
{
	return (instruction & 0xffc003ff) == 0x910003fd;
}

#endif
