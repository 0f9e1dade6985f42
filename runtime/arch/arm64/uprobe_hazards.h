/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Instructions that cannot take a uprobe. The kernel refuses most of them, but says so only if a
 * process has the file mapped already.
 */
#ifndef STP_ARCH_UPROBE_HAZARDS_H
#define STP_ARCH_UPROBE_HAZARDS_H

#include "../../abi/types.h"

#define STP_HAZARD_BYTES 4

static inline int stp_is_hint(stp_u32 word)
{
	return (word & 0xfffff01f) == 0xd503201f;
}

/* The kernel steps nop, bti, xpaclri and those that sign a pointer, but none that checks one. */
static inline int stp_is_refused_hint(stp_u32 word)
{
	const stp_u64 stepped =
		1ULL << 0 | 1ULL << 7 | 1ULL << 8 | 1ULL << 10 | 0xfULL << 24 | 0x55ULL << 32;
	stp_u32 number = word >> 5 & 0x7f;

	return stp_is_hint(word) && (number >= 64 || !(stepped >> number & 1));
}

/* Of the class of branches, exceptions and system instructions. */
static inline int stp_is_safe_control(stp_u32 word)
{
	if (stp_is_hint(word))
		return !stp_is_refused_hint(word);
	return (word & 0x7c000000) == 0x14000000 || /* b, bl */
	       (word & 0x7c000000) == 0x34000000 || /* cbz, cbnz, tbz, tbnz */
	       (word & 0xff000010) == 0x54000000 || /* b.cond, and not bc.cond */
	       (word & 0xffdffc1f) == 0xd61f0000 || /* br and blr, with no pointer to check */
	       (word & 0xfffffc1f) == 0xd65f0000 || /* ret, likewise */
	       (word & 0xfffff01f) == 0xd503301f || /* Barriers */
	       (word & 0xfff80000) == 0xd5080000 || /* Care of caches */
	       ((word & 0xfff00000) == 0xd5300000 &&
		(word & 0xfffe0) != 0xb4220); /* mrs, not DAIF */
}

static inline int stp_uprobe_is_unsafe(stp_u32 word)
{
	if ((word & 0x1c000000) == 0x14000000)
		return !stp_is_safe_control(word);
	/* The kernel accepts a load of a literal into a vector register, and reads the wrong place.
	 */
	return (word & 0x3b000000) == 0x18000000 ||
	       (word & 0x3f800000) == 0x08000000 || /* Exclusive loads and stores */
	       /* The rest work only beside their neighbours, which not every kernel knows. */
	       (word & 0x3b200c00) == 0x19000400 || /* The three steps of a copy or a fill */
	       (word & 0xfffffc00) == 0x0420bc00 || (word & 0xff3ee000) == 0x04102000; /* movprfx */
}

#endif
