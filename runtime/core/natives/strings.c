// SPDX-License-Identifier: GPL-2.0
#include "../internal.h"

STP_LONG_NATIVE(strlen, const struct stp_string *string)
{
	return string->length;
}

STP_STRING_NATIVE(substr, const struct stp_string *string, stp_s64 start, stp_s64 length)
{
	if (start < 0 || start >= string->length || length <= 0)
		stp_string_clear(result);
	else
		stp_string_slice(result, string, (stp_size)start,
				 (stp_size)STP_SMALLER(length, string->length - start));
}

STP_LONG_NATIVE(stringat, const struct stp_string *string, stp_s64 position)
{
	if (position >= 0 && position < string->length)
		return (stp_u8)string->text[position];
	stp_fail(c, "position %lld is out of bounds in a string of %u bytes", position,
		 string->length);
	return 0;
}

/* -1 if it is not there, or if the budget is spent. */
static stp_s64 find(struct stp_context *c, const struct stp_string *whole, stp_size from,
		    const struct stp_string *part)
{
	for (; from + part->length <= whole->length; from++) {
		stp_size same = 0;

		while (same < part->length && whole->text[from + same] == part->text[same])
			same++;
		if (!stp_spend_work(c, (stp_s64)(same + 1) * STP_COST_OF_SCANNED_BYTE))
			break;
		if (same == part->length)
			return (stp_s64)from;
	}
	return -1;
}

STP_LONG_NATIVE(strpos, const struct stp_string *whole, const struct stp_string *part)
{
	return find(c, whole, 0, part);
}

STP_STRING_NATIVE(str_replace, const struct stp_string *whole, const struct stp_string *part,
		  const struct stp_string *replacement)
{
	struct stp_sink sink = stp_sink_for_string(result);
	stp_s64 found = part->length ? find(c, whole, 0, part) : -1;
	stp_size done = 0;

	for (; found >= 0 && sink.at < sink.end; found = find(c, whole, done, part)) {
		stp_put_bytes(&sink, whole->text + done, (stp_size)found - done);
		stp_put_bytes(&sink, replacement->text, replacement->length);
		done = (stp_size)found + part->length;
		stp_owe_work(c, STP_COST_OF_CONVERSION / 2);
	}
	stp_put_bytes(&sink, whole->text + done, whole->length - done);
	stp_sink_finish_string(&sink, result);
}

STP_LONG_NATIVE(strtol, const struct stp_string *string, stp_s64 base)
{
	const char *text = string->text;
	stp_s64 number;

	while (*text == ' ' || *text == '\t')
		text++;
	number = stp_parse_number(&text, base);
	stp_owe_work(c, (text - string->text) * 2 * STP_COST_OF_SCANNED_BYTE);
	return number;
}

static struct stp_byte_set set_of(const struct stp_string *bytes)
{
	struct stp_byte_set set = { { 0 } };

	for (stp_u32 i = 0; i < bytes->length; i++)
		set.words[(stp_u8)bytes->text[i] / 64] |= 1ULL << ((stp_u8)bytes->text[i] % 64);
	return set;
}

STP_STRING_NATIVE(__tokenize, const struct stp_string *input, const struct stp_string *delimiters)
{
	const struct stp_byte_set set = set_of(delimiters);
	const struct stp_string *rest = c->tokens;
	stp_u32 start, end;

	if (input->length) {
		stp_string_copy(c->tokens, input);
		c->tokens_used = 0;
	}
	start = c->tokens_used;
	while (start < rest->length && stp_is_in_set(&set, (stp_u8)rest->text[start]))
		start++;
	end = start;
	while (end < rest->length && !stp_is_in_set(&set, (stp_u8)rest->text[end]))
		end++;
	stp_owe_work(c, (stp_s64)stp_string_words(input) +
				((stp_s64)delimiters->length + end - c->tokens_used) * 2 *
					STP_COST_OF_SCANNED_BYTE);
	stp_string_slice(result, rest, start, end - start);
	c->tokens_used = STP_SMALLER(end + 1, rest->length);
}
