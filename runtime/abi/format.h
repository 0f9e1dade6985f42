/* SPDX-License-Identifier: GPL-2.0 */
/* printf formats, which the translator has already parsed. */
#ifndef STP_ABI_FORMAT_H
#define STP_ABI_FORMAT_H

#include "containers.h"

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

/* To `result`, or to the output if that is NULL. Only %m and %M can fail, and then print nothing.
 */
void stp_format(struct stp_context *c, struct stp_string *result,
		const struct stp_format_piece *pieces, stp_size count,
		const union stp_value *arguments);

/* Sends what has been printed. Done before unlocking, it keeps output in the order of events. */
void stp_flush(struct stp_context *c);

#endif
