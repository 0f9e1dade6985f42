/* SPDX-License-Identifier: GPL-2.0 */
/* Regular expressions, which the translator compiles for a machine that never backtracks. */
#ifndef STP_ABI_REGEX_H
#define STP_ABI_REGEX_H

#include "context.h"

enum stp_regex_op {
	STP_REGEX_SET,	 /* Takes a byte that is in set number `first`. */
	STP_REGEX_SPLIT, /* Goes on at `first`, and with less priority at `second`. */
	STP_REGEX_JUMP,	 /* Goes on at `first`. */
	STP_REGEX_SAVE,	 /* Notes the position as group first / 2's start or end. */
	STP_REGEX_AT_START,
	STP_REGEX_AT_END,
	STP_REGEX_MATCH,
};

struct stp_regex_instruction {
	stp_u16 op;
	stp_u16 first;
	stp_u16 second;
};

/* A bit for each byte. */
struct stp_byte_set {
	stp_u64 words[4];
};

STP_INLINE _Bool stp_is_in_set(const struct stp_byte_set *set, stp_u8 byte)
{
	return (set->words[byte / 64] >> (byte % 64)) & 1;
}

struct stp_regex {
	const struct stp_regex_instruction *instructions;
	const struct stp_byte_set *sets;
	stp_u32 instruction_count;
	stp_u32 group_count; /* The whole match is group 0. */
};

/* Finds the leftmost, longest match, and keeps it for matched(). It may spend the budget. */
_Bool stp_regex_match(struct stp_context *c, const struct stp_regex *regex,
		      const struct stp_string *subject);

#endif
