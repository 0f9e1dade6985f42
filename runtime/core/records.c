// SPDX-License-Identifier: GPL-2.0
/* Typed records, which are sent as lines. */
#include "recorder.h"

#include "internal.h"

stp_size stp_recorder_bytes(void)
{
	return sizeof(struct stp_recorder);
}

void stp_recorder_prepare(struct stp_recorder *recorder, struct stp_context *c)
{
	recorder->c = c;
	recorder->lost_events = 0;
}

/* Lines */

static char *put_hex(char *at, stp_u64 value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[(value >> shift) & 15];
	return at;
}

static void start_line(struct stp_recorder *recorder)
{
	recorder->at = recorder->line;
	if (stp_record_form == STP_FORM_TEXT)
		return;
	/* The mark is known only when the line is sent. */
	recorder->at = put_hex(recorder->line + 1, (stp_u64)recorder->c->cpu);
	*recorder->at++ = ' ';
}

static void send_line(struct stp_recorder *recorder, _Bool is_last)
{
	static const char marks[2][2] = { { STP_MARK_FIRST, STP_MARK_WHOLE },
					  { STP_MARK_MIDDLE, STP_MARK_LAST } };

	if (stp_record_form != STP_FORM_TEXT)
		recorder->line[0] = marks[recorder->is_continued][is_last];
	if (stp_record_form != STP_FORM_TEXT || is_last)
		*recorder->at++ = '\n';
	stp_owe_work(recorder->c, (recorder->at - recorder->line) * STP_COST_OF_WRITTEN_BYTE);
	if (!recorder->was_dropped)
		recorder->was_dropped = !stp_platform_write(
			recorder->c, recorder->line, (stp_u32)(recorder->at - recorder->line));
	recorder->is_continued = 1;
}

void stp_continue_line(struct stp_recorder *recorder)
{
	send_line(recorder, 0);
	start_line(recorder);
}

struct stp_recorder *stp_open_line(struct stp_context *c)
{
	struct stp_recorder *recorder = c->recorder;

	recorder->is_continued = 0;
	recorder->was_dropped = 0;
	start_line(recorder);
	return recorder;
}

/* Records */

struct stp_recorder *stp_record_open(struct stp_context *c, enum stp_record_kind kind)
{
	struct stp_recorder *recorder = stp_open_line(c);

	*recorder->at++ = (char)kind;
	return recorder;
}

void stp_record_number(struct stp_recorder *recorder, stp_s64 value)
{
	make_room(recorder);
	*recorder->at = '\t';
	recorder->at = put_hex(recorder->at + 1, (stp_u64)value);
}

void stp_record_string(struct stp_recorder *recorder, const char *bytes, stp_size length)
{
	make_room(recorder);
	*recorder->at++ = '\t';
	*recorder->at++ = '"';
	for (stp_size i = 0; i < length; i++) {
		char byte = bytes[i];

		make_room(recorder);
		if (byte == '\t' || byte == '\n' || byte == '\\') {
			*recorder->at++ = '\\';
			if (byte != '\\')
				byte = byte == '\t' ? 't' : 'n';
		}
		*recorder->at++ = byte;
	}
}

_Bool stp_record_close(struct stp_recorder *recorder)
{
	send_line(recorder, 1);
	return !recorder->was_dropped;
}

void stp_record_text(struct stp_context *c, const char *bytes, stp_size length)
{
	struct stp_recorder *recorder = stp_record_open(c, STP_RECORD_TEXT);

	stp_record_string(recorder, bytes, length);
	stp_record_close(recorder);
}
