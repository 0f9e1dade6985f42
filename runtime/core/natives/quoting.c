// SPDX-License-Identifier: GPL-2.0
/* Arbitrary bytes as printable text that a script or C would read back as the same bytes. */
#include "../internal.h"

#define CUT_MARK "\"..."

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
		     _Bool quoted)
{
	struct stp_sink sink = *to;
	stp_s64 closing = quoted ? 1 : 0;
	stp_s64 marking = quoted ? (stp_s64)sizeof(CUT_MARK) - 1 : 0;
	char *last_cut;
	stp_size at = 0;

	if (room > 0 && room < sink.end - sink.at)
		sink.end = sink.at + room;
	if (quoted)
		stp_put_text(&sink, "\"");
	for (last_cut = sink.at; at < length; at++) {
		char escape[STP_LONGEST_ESCAPE];
		stp_size size = escape_at(escape, bytes, at, length);

		if (sink.end - sink.at < (stp_s64)size + closing)
			break;
		stp_put_bytes(&sink, escape, size);
		if (sink.end - sink.at >= marking)
			last_cut = sink.at;
	}
	if (at < length)
		sink.at = last_cut;
	if (quoted)
		stp_put_text(&sink, at < length ? CUT_MARK : "\"");
	to->at = sink.at;
}

void stp_quote_bytes(struct stp_string *result, const char *bytes, stp_size length, stp_s64 room,
		     _Bool quoted)
{
	struct stp_sink sink = stp_sink_for_string(result);

	stp_put_escaped(&sink, bytes, length, room, quoted);
	stp_sink_finish_string(&sink, result);
}

STP_STRING_NATIVE(text_strn, const struct stp_string *input, stp_s64 room, stp_s64 quoted)
{
	stp_quote_bytes(result, input->text, input->length, room, quoted != 0);
}
