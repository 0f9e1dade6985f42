// SPDX-License-Identifier: GPL-2.0
/* Where text goes: into a string, or through the context's buffer to the output. */
#include "internal.h"
#include "records.h"

/* Below this, a loop beats the start-up cost of memcpy. */
#define SHORT_COPY 64

void stp_flush(struct stp_context *c)
{
	if (c->print_at == c->print_start)
		return;
	if (stp_unlikely(stp_record_form != STP_FORM_TEXT))
		stp_record_text(c, c->print_start, (stp_size)(c->print_at - c->print_start));
	else
		stp_platform_write(c, c->print_start, (stp_u32)(c->print_at - c->print_start));
	c->print_at = c->print_start;
}

struct stp_sink stp_sink_for_string(struct stp_string *string)
{
	return (struct stp_sink){ string->text, string->text + stp_string_limit(), STP_NULL };
}

void stp_sink_finish_string(struct stp_sink *sink, struct stp_string *string)
{
	stp_string_finish(string, (stp_size)(sink->at - string->text));
}

struct stp_sink stp_sink_for_output(struct stp_context *c)
{
	return (struct stp_sink){ stp_start_print(c), c->print_end, c };
}

void stp_sink_finish_output(struct stp_sink *sink)
{
	sink->output->print_at = sink->at;
}

struct stp_sink stp_sink_for_result(struct stp_context *c, struct stp_string *result)
{
	return result ? stp_sink_for_string(result) : stp_sink_for_output(c);
}

void stp_sink_finish_result(struct stp_sink *sink, struct stp_string *result)
{
	if (result)
		stp_sink_finish_string(sink, result);
	else
		stp_sink_finish_output(sink);
}

/* False if the sink is full for good. */
static _Bool make_room(struct stp_sink *sink)
{
	if (sink->at < sink->end)
		return 1;
	if (!sink->output)
		return 0;
	stp_sink_finish_output(sink);
	stp_flush(sink->output);
	sink->at = sink->output->print_at;
	return 1;
}

void stp_put_bytes(struct stp_sink *sink, const char *bytes, stp_size length)
{
	while (length && make_room(sink)) {
		stp_size part = STP_SMALLER(length, (stp_size)(sink->end - sink->at));
		char *to = sink->at;

		if (part < SHORT_COPY) {
			for (stp_size i = 0; i < part; i++)
				to[i] = bytes[i];
		} else {
			__builtin_memcpy(to, bytes, part);
		}
		sink->at += part;
		bytes += part;
		length -= part;
	}
}

void stp_put_text(struct stp_sink *sink, const char *text)
{
	stp_put_bytes(sink, text, stp_text_length(text, STP_NO_LIMIT));
}

void stp_put_repeated(struct stp_sink *sink, char character, stp_s64 count)
{
	for (; count > 0 && make_room(sink); count--)
		*sink->at++ = character;
}
