/* SPDX-License-Identifier: GPL-2.0 */
/* Script strings. */
#ifndef STP_ABI_STRINGS_H
#define STP_ABI_STRINGS_H

#include "types.h"

/*
 * A string starts on a multiple of 8 and holds no NUL. After the text come zeros, at least one, up
 * to the next multiple of 8. So it is a C string too, and it is copied, compared and hashed in
 * words, at a cost that follows its length and not MAXSTRINGLEN.
 */
struct stp_string {
	stp_u32 length;
	char text[];
};

/* Room for a string of up to `limit` bytes, and for stp_string_finish() to write past it. */
#define STP_STRING_WORDS(limit) ((sizeof(struct stp_string) + (limit) + 8 + 7) / 8)
#define STP_STRING_BYTES(limit) (STP_STRING_WORDS(limit) * 8)

#define STP_STRING_STORAGE(limit)                                                                  \
	struct __attribute__((aligned(8))) {                                                       \
		stp_u32 length;                                                                    \
		char text[STP_STRING_BYTES(limit) - sizeof(stp_u32)];                              \
	}

/* Defines a constant. Use it through STP_STRING(). */
#define STP_LITERAL(name, literal)                                                                 \
	static const STP_STRING_STORAGE(sizeof(literal)) name = { sizeof(literal) - 1, literal }
#define STP_STRING(storage) ((struct stp_string *)&(storage))

/* Ends a string whose first `length` bytes were just written. */
static inline void stp_string_finish(struct stp_string *string, stp_size length)
{
	string->length = (stp_u32)length;
	__builtin_memset(string->text + length, 0, 8);
}

static inline void stp_string_clear(struct stp_string *string)
{
	__builtin_memset(string, 0, 8);
}

static inline stp_size stp_string_words(const struct stp_string *string)
{
	return (sizeof(*string) + string->length + 8) / 8;
}

STP_INLINE _Bool stp_same_words(const struct stp_string *left, const struct stp_string *right)
{
	stp_size words = stp_string_words(left), i = 0;

	/* The first word holds the length, so a shorter string is never read past its end. */
	do {
		if (((const stp_word *)left)[i] != ((const stp_word *)right)[i])
			return 0;
	} while (++i < words);
	return 1;
}

void stp_string_copy(struct stp_string *to, const struct stp_string *from);
_Bool stp_string_equal(const struct stp_string *left, const struct stp_string *right);
/* By unsigned bytes; negative, zero or positive. */
int stp_string_compare(const struct stp_string *left, const struct stp_string *right);
/* Cuts the result at MAXSTRINGLEN. `tail` may be `string` itself. */
void stp_string_append(struct stp_string *string, const struct stp_string *tail);
/* From a C string, cut at MAXSTRINGLEN. NULL gives "". */
void stp_string_set(struct stp_string *string, const char *text);

#endif
