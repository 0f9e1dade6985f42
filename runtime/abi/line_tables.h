/* SPDX-License-Identifier: GPL-2.0 */
/* The source lines of the kernel and its modules, in a script that asks for them. */
#ifndef STP_ABI_LINE_TABLES_H
#define STP_ABI_LINE_TABLES_H

#include "types.h"

#define STP_LINE_BLOCK_BYTES 1024

/*
 * The rows are printable text, which a compiler reads much faster than an array. A number is a run
 * of digits, the lowest first, of which all but the last have STP_LINE_DIGIT_BASE added.
 */
#define STP_LINE_DIGIT_BASE 32
#define STP_LINE_DIGIT_ZERO '0'

/*
 * A stretch of code, cut into blocks that are each read from their start, with place, line and file
 * at 0. A row holds until the next, and line 0 is no line. It is two or three numbers:
 *   1. the step in place, doubled, plus 1 if the file changes;
 *   2. if so, the file's index;
 *   3. the size of the step in line, doubled, plus 1 if it is backwards.
 */
struct stp_line_table {
	const struct stp_anchor *anchor;
	stp_s64 offset;
	stp_u32 block_count;
	const stp_u32 *blocks; /* Where the rows of each start, and then where the last ends. */
	const char *rows;
	const char *const *files;
};

#endif
