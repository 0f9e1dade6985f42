// SPDX-License-Identifier: GPL-2.0
/* Reading and writing the probed system's memory. */
#include "internal.h"

/* Divides the page size, so an aligned piece lies in one page. Most strings fit in one or two. */
#define STRING_PIECE 64

stp_s64 stp_load(struct stp_context *c, stp_s64 space, stp_s64 address, stp_s64 size)
{
	stp_s64 value = 0;

	if (stp_likely(stp_platform_load(space, &value, (stp_u64)address, (stp_size)size)))
		return value;
	stp_fail_fault(c, space, (stp_u64)address, 0);
	return 0;
}

stp_s64 stp_store(struct stp_context *c, stp_s64 space, stp_s64 address, stp_s64 size,
		  stp_s64 value)
{
	if (!stp_platform_store(space, (stp_u64)address, &value, (stp_size)size))
		stp_fail_fault(c, space, (stp_u64)address, 1);
	return value;
}

_Bool stp_load_string(enum stp_space space, struct stp_string *result, stp_u64 address,
		      stp_u64 limit)
{
	_Bool may_be_cut = limit > stp_string_limit();
	stp_size length = 0;
	char next = 0;

	limit = STP_SMALLER(limit, stp_string_limit());
	while (length < limit) {
		stp_size piece = STRING_PIECE - (address + length) % STRING_PIECE;
		stp_size used;

		piece = STP_SMALLER(piece, limit - length);
		if (!stp_platform_load(space, result->text + length, address + length, piece)) {
			stp_string_clear(result);
			return 0;
		}
		used = stp_text_length(result->text + length, piece);
		length += used;
		if (used < piece)
			break;
	}
	if (stp_unlikely(length == limit) && may_be_cut &&
	    stp_platform_load(space, &next, address + length, 1) && next)
		stp_count_cut();
	stp_string_finish(result, length);
	return 1;
}

void stp_load_text(struct stp_context *c, struct stp_string *result, stp_s64 space, stp_s64 address,
		   stp_s64 limit)
{
	if (!stp_load_string(space, result, (stp_u64)address, limit ? (stp_u64)limit : ~0ULL))
		stp_fail_fault(c, space, (stp_u64)address, 0);
}

stp_s64 stp_embedded_load_text(struct stp_context *c, char *to, const void *from, stp_size size)
{
	if (!size)
		return 0;
	if (!stp_load_string(STP_KERNEL_SPACE, c->scratch, (stp_u64)from, size - 1))
		stp_fail_fault(c, STP_KERNEL_SPACE, (stp_u64)from, 0);
	if (to)
		__builtin_memcpy(to, c->scratch->text, c->scratch->length + 1);
	return c->scratch->length;
}

stp_s64 stp_embedded_load_bytes(struct stp_context *c, void *to, const void *from, stp_size size)
{
	char discarded[STRING_PIECE];

	for (stp_size done = 0; done < size && !c->last_error; done += STRING_PIECE) {
		stp_u64 address = (stp_u64)from + done;

		if (!stp_platform_load(STP_KERNEL_SPACE, to ? (char *)to + done : discarded,
				       address, STP_SMALLER(size - done, STRING_PIECE)))
			stp_fail_fault(c, STP_KERNEL_SPACE, address, 0);
	}
	return (stp_s64)size;
}
