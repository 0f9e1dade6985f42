// SPDX-License-Identifier: GPL-2.0
/* Where text goes: into a string, or through the context's buffer to the output. */
#include "../abi/stack_records.h"
#include "internal.h"
#include "records.h"

/* Below this, a loop beats the start-up cost of memcpy. */
#define SHORT_COPY 64

/* So that it cannot pass for a stack. */
static STP_COLD void write_marked_text(struct stp_context *c)
{
	char *start = c->print_start - 2;

	start[0] = '\0';
	start[1] = STP_MARKED_TEXT;
	stp_platform_write(c, start, (stp_u32)(c->print_at - start));
}

void stp_flush(struct stp_context *c)
{
	if (c->print_at == c->print_start)
		return;
	stp_owe_work(c, (c->print_at - c->print_start) * STP_COST_OF_WRITTEN_BYTE);
	if (stp_unlikely(stp_record_form != STP_FORM_TEXT))
		stp_record_text(c, c->print_start, (stp_size)(c->print_at - c->print_start));
	else if (stp_unlikely(!*c->print_start && stp_script.sends_stacks))
		write_marked_text(c);
	else
		stp_platform_write(c, c->print_start, (stp_u32)(c->print_at - c->print_start));
	c->print_at = c->print_start;
}

struct stp_sink stp_sink_for_string(struct stp_string *string)
{
	return (struct stp_sink){ .at = string->text, .end = string->text + stp_string_limit() };
}

void stp_sink_finish_string(struct stp_sink *sink, struct stp_string *string)
{
	stp_string_finish(string, (stp_size)(sink->at - string->text));
	if (stp_unlikely(sink->was_cut))
		stp_count_cut();
}

struct stp_sink stp_sink_for_output(struct stp_context *c)
{
	return (struct stp_sink){ .at = stp_start_print(c), .end = c->print_end, .output = c };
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
static _Bool make_room_in_sink(struct stp_sink *sink)
{
	if (sink->at < sink->end)
		return 1;
	sink->was_cut = !sink->output;
	if (sink->was_cut)
		return 0;
	stp_sink_finish_output(sink);
	stp_flush(sink->output);
	sink->at = sink->output->print_at;
	return 1;
}

void stp_put_bytes(struct stp_sink *sink, const char *bytes, stp_size length)
{
	while (length && make_room_in_sink(sink)) {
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
	while (count > 0 && make_room_in_sink(sink)) {
		stp_s64 part = STP_SMALLER(count, sink->end - sink->at);
		char *to = sink->at;

		for (stp_s64 i = 0; i < part; i++)
			to[i] = character;
		sink->at += part;
		count -= part;
	}
}
