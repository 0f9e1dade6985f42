// SPDX-License-Identifier: GPL-2.0
/* Arbitrary bytes as printable text that a script or C would read back as the same bytes. */
#include "../internal.h"

#define CUT_MARK "\"..."
#define LONGEST_STEP sizeof("\\U0010FFFF")

stp_size stp_decode_utf8(const char *bytes, stp_size available, stp_u32 *character)
{
	static const stp_u32 least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	stp_u8 lead = (stp_u8)bytes[0];
	stp_size length = 2 + (lead >= 0xe0) + (lead >= 0xf0);

	if (lead < 0xc0 || lead >= 0xf8 || length > available)
		return 0;
	*character = lead & (0x7f >> length);
	for (stp_size i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3f);
	}
	if (*character < least[length] || *character > 0x10ffff || (*character & ~0x7ff) == 0xd800)
		return 0;
	return length;
}

static stp_size escape_character(char *to, stp_u32 character)
{
	stp_size digits = character > 0xffff ? 8 : 4;

	to[0] = '\\';
	to[1] = character > 0xffff ? 'U' : 'u';
	for (stp_size i = digits; i > 0; i--, character >>= 4)
		to[1 + i] = "0123456789ABCDEF"[character & 0xf];
	return 2 + digits;
}

static stp_size escape_at(char *to, const char *bytes, stp_size at, stp_size length)
{
	_Bool digit_follows = at + 1 < length && bytes[at + 1] >= '0' && bytes[at + 1] <= '9';

	if (bytes[at] == '"' || bytes[at] == '\\' || (!bytes[at] && !digit_follows)) {
		to[0] = '\\';
		to[1] = (char)(bytes[at] ? bytes[at] : '0');
		return 2;
	}
	return stp_escape_byte(to, (stp_u8)bytes[at]);
}

void stp_put_escaped(struct stp_sink *to, const char *bytes, stp_size length, stp_s64 room,
		     unsigned int how)
{
	struct stp_sink sink = *to;
	_Bool quoted = how & STP_IN_QUOTES;
	stp_s64 closing = quoted ? 1 : 0;
	stp_s64 marking = quoted ? (stp_s64)sizeof(CUT_MARK) - 1 : 0;
	char *last_cut;
	stp_size at = 0;

	if (room > 0 && room < sink.end - sink.at)
		sink.end = sink.at + room;
	if (quoted)
		stp_put_text(&sink, "\"");
	for (last_cut = sink.at; at < length;) {
		char escape[LONGEST_STEP];
		stp_u32 character = 0;
		stp_size taken = how & STP_AS_TEXT
					 ? stp_decode_utf8(bytes + at, length - at, &character)
					 : 0;
		stp_size size = taken ? escape_character(escape, character)
				      : escape_at(escape, bytes, at, length);

		if (sink.end - sink.at < (stp_s64)size + closing)
			break;
		stp_put_bytes(&sink, escape, size);
		at += taken ? taken : 1;
		if (sink.end - sink.at >= marking)
			last_cut = sink.at;
	}
	if (at < length)
		sink.at = last_cut;
	if (quoted)
		stp_put_text(&sink, at < length ? CUT_MARK : "\"");
	to->at = sink.at;
	if (at < length && sink.end == to->end)
		to->was_cut = 1;
}

void stp_quote_bytes(struct stp_string *result, const char *bytes, stp_size length, stp_s64 room,
		     unsigned int how)
{
	struct stp_sink sink = stp_sink_for_string(result);

	stp_put_escaped(&sink, bytes, length, room, how);
	stp_sink_finish_string(&sink, result);
}

STP_STRING_NATIVE(text_strn, const struct stp_string *input, stp_s64 room, stp_s64 quoted)
{
	stp_quote_bytes(result, input->text, input->length, room,
			STP_AS_TEXT | (quoted ? STP_IN_QUOTES : 0));
}
