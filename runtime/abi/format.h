/* SPDX-License-Identifier: GPL-2.0 */
/* printf formats, which the translator has already parsed. */
#ifndef STP_ABI_FORMAT_H
#define STP_ABI_FORMAT_H

#include "containers.h"
#include "sizes.h"

#define STP_FLAG_LEFT 0x01
#define STP_FLAG_PLUS 0x02
#define STP_FLAG_SPACE 0x04
#define STP_FLAG_ALTERNATE 0x08
#define STP_FLAG_ZERO 0x10

#define STP_UNSPECIFIED (-1)
#define STP_FROM_ARGUMENT (-2)

/* Some text, then one conversion. */
struct stp_format_piece {
	const char *text;
	stp_u32 text_length;
	char conversion; /* 0 for none. */
	stp_u8 flags;
	int width;
	int precision;
};

/* To `result`, or to the output if that is NULL. If it fails, it prints nothing. */
void stp_format(struct stp_context *c, struct stp_string *result,
		const struct stp_format_piece *pieces, stp_size count,
		const union stp_value *arguments);

/*
 * A print that fits STP_DIRECT_PRINT_BYTES goes straight into the context's buffer, with no checks
 * on the way. Each step returns the next place, and the last of those is stored in c->print_at.
 */

/* Writes up to 4 bytes past the text. */
STP_INLINE char *stp_print_string(char *at, const struct stp_string *string)
{
	stp_size length = string->length, done = 0;

	do
		__builtin_memcpy(at + done, string->text + done, 4);
	while ((done += 4) < length);
	return at + length;
}

#define STP_PRINT_TEXT(at, literal)                                                                \
	((char *)__builtin_memcpy(at, literal, sizeof(literal) - 1) + sizeof(literal) - 1)
char *stp_print_decimal(char *at, stp_s64 value);
/* A conversion that reads no memory, and takes no width or precision from an argument. */
char *stp_print_field(char *at, const struct stp_format_piece *how, union stp_value value);

/* Sends what has been printed. Done before unlocking, it keeps output in the order of events. */
void stp_flush(struct stp_context *c);

/* Other CPUs' records can come between ours, so they are parted between prints, not inside one. */
STP_INLINE char *stp_start_print(struct stp_context *c)
{
	if (stp_unlikely(c->print_end - c->print_at < STP_DIRECT_PRINT_BYTES + 8))
		stp_flush(c);
	return c->print_at;
}

#endif
