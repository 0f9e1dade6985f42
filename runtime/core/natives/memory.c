// SPDX-License-Identifier: GPL-2.0
/* The natives behind the kernel_*, user_* and set_* families. `space` is an enum stp_space. */
#include "../internal.h"

#define REPLACEMENT_CHARACTER 0xfffd
#define LAST_CHARACTER 0x10ffff

static _Bool is_integer_size(struct stp_context *c, stp_s64 size)
{
	if (size == 1 || size == 2 || size == 4 || size == 8)
		return 1;
	stp_fail(c, "an integer is 1, 2, 4 or 8 bytes wide, not %lld", size);
	return 0;
}

STP_LONG_NATIVE(__read_unsigned, stp_s64 space, stp_s64 address, stp_s64 size)
{
	return is_integer_size(c, size) ? stp_load(c, space, address, size) : 0;
}

STP_LONG_NATIVE(__read_signed, stp_s64 space, stp_s64 address, stp_s64 size)
{
	stp_s64 value = stp_fn___read_unsigned(c, space, address, size);
	stp_s64 unused_bits = c->last_error ? 0 : 64 - 8 * size;

	return STP_WRAP(value, <<, unused_bits) >> unused_bits;
}

STP_STRING_NATIVE(__read_string, stp_s64 space, stp_s64 address, stp_s64 limit)
{
	if (!stp_load_string(space, result, (stp_u64)address, (stp_u64)limit))
		stp_fail_fault(c, space, (stp_u64)address, 0);
}

STP_STRING_NATIVE(__read_buffer_quoted, stp_s64 space, stp_s64 address, stp_s64 length,
		  stp_s64 room)
{
	/* Anything longer is cut when it is quoted. */
	stp_size used = STP_SMALLER((stp_size)STP_LARGER(length, 0), stp_string_limit());

	stp_owe_work(c, (stp_s64)used * STP_COST_OF_SCANNED_BYTE);
	if (stp_platform_load(space, c->scratch->text, (stp_u64)address, used))
		stp_quote_bytes(result, c->scratch->text, used, room, STP_IN_QUOTES);
	else
		stp_fail_fault(c, space, (stp_u64)address, 0);
}

/* False if the whole character does not fit. */
static _Bool put_utf8(struct stp_sink *sink, stp_u32 character)
{
	static const stp_u8 leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int extra = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	sink->was_cut = sink->end - sink->at <= extra;
	if (sink->was_cut)
		return 0;
	*sink->at++ = (char)(leads[extra] | character >> (6 * extra));
	while (extra--)
		*sink->at++ = (char)(0x80 | ((character >> (6 * extra)) & 0x3f));
	return 1;
}

/* `unit` is 2 for UTF-16 and 4 for UTF-32. */
STP_STRING_NATIVE(__read_wide_string, stp_s64 space, stp_s64 address, stp_s64 unit)
{
	struct stp_sink sink = stp_sink_for_string(result);
	stp_u32 character;

	do {
		character = (stp_u32)stp_fn___read_unsigned(c, space, address, unit);
		address = STP_WRAP(address, +, unit);
		if (unit == 2 && (character & 0xfc00) == 0xd800) {
			stp_u32 low = (stp_u32)stp_load(c, space, address, unit);

			if ((low & 0xfc00) == 0xdc00) {
				character = 0x10000 + ((character & 0x3ff) << 10) + (low & 0x3ff);
				address = STP_WRAP(address, +, unit);
			}
		}
		if (character > LAST_CHARACTER || (character >= 0xd800 && character <= 0xdfff))
			character = REPLACEMENT_CHARACTER;
	} while (character && !c->last_error && put_utf8(&sink, character) &&
		 stp_spend_work(c, STP_COST_OF_LOAD));
	stp_sink_finish_string(&sink, result);
}

STP_VOID_NATIVE(__write_integer, stp_s64 space, stp_s64 address, stp_s64 size, stp_s64 value)
{
	if (is_integer_size(c, size))
		stp_store(c, space, address, size, value);
}

/* Writes up to `limit` bytes of text, and then a NUL. */
STP_VOID_NATIVE(__write_string, stp_s64 space, stp_s64 address, stp_s64 limit,
		const struct stp_string *text)
{
	stp_size length = STP_SMALLER(text->length, (stp_u64)limit);

	if (!stp_platform_store(space, (stp_u64)address, text->text, length) ||
	    !stp_platform_store(space, (stp_u64)address + length, "", 1))
		stp_fail_fault(c, space, (stp_u64)address, 1);
}

/* The sum of one 64-bit member over an array in the kernel. It takes no actions. */
STP_LONG_NATIVE(__sum_words, stp_s64 first, stp_s64 stride, stp_s64 count)
{
	const stp_s64 most_words = 4096;
	stp_u64 sum = 0, address = (stp_u64)first;

	for (stp_s64 i = 0; i < STP_SMALLER(count, most_words) && !c->last_error; i++) {
		sum += (stp_u64)stp_load(c, STP_KERNEL_SPACE, (stp_s64)address, sizeof(sum));
		address += (stp_u64)stride;
		stp_owe_work(c, STP_COST_OF_LOAD + STP_COST_OF_NEAR_CACHE_MISS);
	}
	return (stp_s64)sum;
}
