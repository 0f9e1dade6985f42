/* SPDX-License-Identifier: GPL-2.0 */
/* A frame of an interpreted language, which has a name and a line where a native one has an
 * address. */
#ifndef STP_ABI_SOURCE_FRAMES_H
#define STP_ABI_SOURCE_FRAMES_H

#include "types.h"

#define STP_SOURCE_NAME_BYTES 256
#define STP_SOURCE_FILE_BYTES 512

struct stp_source_frame {
	stp_u32 line;	/* 0 if it is not known. */
	stp_u32 length; /* Of the two texts, with their NULs. */
	/* The function's name, and then its file's. Either may be empty. */
	char texts[STP_SOURCE_NAME_BYTES + STP_SOURCE_FILE_BYTES];
};

/*
 * Among a sample's addresses, such a frame is a word that no address can be. It has the line, and
 * the number under which STP_SOURCE_INFO has given the texts.
 */
#define STP_SOURCE_LINE_BITS 22
#define STP_SOURCE_NUMBER_BITS 40
#define STP_IS_SOURCE_WORD(word) ((word) >> 62 == 2)
#define STP_SOURCE_WORD(number, line)                                                              \
	(2ULL << 62 | (stp_u64)(number) << STP_SOURCE_LINE_BITS |                                  \
	 ((line) >> STP_SOURCE_LINE_BITS ? 0 : (line)))
#define STP_SOURCE_NUMBER_OF(word) ((word) << 2 >> (STP_SOURCE_LINE_BITS + 2))
#define STP_SOURCE_LINE_OF(word) ((stp_u32)(word) & ((1U << STP_SOURCE_LINE_BITS) - 1))

#endif
