// SPDX-License-Identifier: GPL-2.0
/* The events of emit(), which are lines of text if no one asked for records. */
#include "internal.h"
#include "recorder.h"

#define NANOSECONDS 1000000000ULL

/* Events as text */

/* The result must be shorter than LONGEST_STEP. */
STP_PRINTF_LIKE(2) static void show(struct stp_recorder *recorder, const char *format, ...)
{
	struct stp_sink sink;
	__builtin_va_list arguments;

	make_room(recorder);
	sink = (struct stp_sink){ .at = recorder->at, .end = recorder->at + LONGEST_STEP - 1 };
	__builtin_va_start(arguments, format);
	stp_put_format_list(&sink, format, arguments);
	__builtin_va_end(arguments);
	recorder->at = sink.at;
}

static void show_byte(struct stp_recorder *recorder, char byte)
{
	make_room(recorder);
	*recorder->at++ = byte;
}

/* Escaped, so that an event is always one line, and a value cannot pass for another field. */
static void show_escaped(struct stp_recorder *recorder, const struct stp_string *string,
			 _Bool keeps_utf8)
{
	for (stp_u32 i = 0; i < string->length; i++) {
		char byte = string->text[i];

		make_room(recorder);
		if (byte == '"' || byte == '\\')
			*recorder->at++ = '\\';
		if (keeps_utf8 && (byte & 0x80))
			*recorder->at++ = byte;
		else
			recorder->at += stp_escape_byte(recorder->at, (stp_u8)byte);
	}
}

static void show_quoted(struct stp_recorder *recorder, const struct stp_string *string)
{
	show_byte(recorder, '"');
	show_escaped(recorder, string, 0);
	show_byte(recorder, '"');
}

/* Events */

struct event {
	const struct stp_string *name, *process;
	stp_s64 pid, tid, address;
};

static struct stp_recorder *open_text_event(struct stp_context *c, const struct event *event)
{
	struct stp_recorder *recorder = stp_open_line(c);
	stp_u64 time = stp_platform_realtime_ns();

	show(recorder, "%llu.%09llu ", time / NANOSECONDS, time % NANOSECONDS);
	show_escaped(recorder, event->name, 1);
	show(recorder, " cpu=%d", c->cpu);
	show(recorder, " pid=%lld", event->pid);
	show(recorder, " tid=%lld process=", event->tid);
	show_quoted(recorder, event->process);
	if (event->address)
		show(recorder, " address=%#llx", (stp_u64)event->address);
	return recorder;
}

static void show_field(struct stp_recorder *recorder, const struct stp_string *name,
		       _Bool is_string, union stp_value value)
{
	show_byte(recorder, ' ');
	show_escaped(recorder, name, 1);
	show_byte(recorder, '=');
	if (is_string)
		show_quoted(recorder, value.string);
	else
		show(recorder, "%lld", value.number);
}

static struct stp_recorder *open_event_record(struct stp_context *c, const struct event *event)
{
	struct stp_recorder *recorder = stp_record_open(c, STP_RECORD_EVENT);

	stp_record_number(recorder, (stp_s64)recorder->lost_events);
	stp_record_number(recorder, (stp_s64)stp_platform_monotonic_ns());
	stp_record_number(recorder, event->pid);
	stp_record_number(recorder, event->tid);
	stp_record_number(recorder, event->address);
	stp_record_string(recorder, event->process->text, event->process->length);
	stp_record_string(recorder, event->name->text, event->name->length);
	return recorder;
}

static void record_field(struct stp_recorder *recorder, const struct stp_string *name,
			 _Bool is_string, union stp_value value)
{
	stp_record_string(recorder, name->text, name->length);
	if (is_string)
		stp_record_string(recorder, value.string->text, value.string->length);
	else
		stp_record_number(recorder, value.number);
}

void stp_emit_event(struct stp_context *c, const struct stp_string *name, stp_s64 pid, stp_s64 tid,
		    const struct stp_string *process, stp_s64 address, stp_s64 field_count,
		    stp_s64 string_fields, ...)
{
	const struct event event = { name, process, pid, tid, address };
	_Bool is_text = stp_record_form == STP_FORM_TEXT;
	struct stp_recorder *recorder;
	__builtin_va_list fields;

	if (!name->length) {
		stp_fail(c, "the name of an event cannot be empty");
		return;
	}
	stp_flush(c);
	recorder = is_text ? open_text_event(c, &event) : open_event_record(c, &event);
	__builtin_va_start(fields, string_fields);
	for (stp_s64 i = 0; i < field_count; i++) {
		const struct stp_string *field = __builtin_va_arg(fields, struct stp_string *);
		_Bool is_string = (string_fields >> i) & 1;
		union stp_value value;

		if (is_string)
			value.string = __builtin_va_arg(fields, struct stp_string *);
		else
			value.number = __builtin_va_arg(fields, stp_s64);
		if (is_text)
			show_field(recorder, field, is_string, value);
		else
			record_field(recorder, field, is_string, value);
	}
	__builtin_va_end(fields);
	if (!stp_record_close(recorder))
		recorder->lost_events++;
}

/* The start and the end */

static struct stp_records_start_message start;

static void record_start(struct stp_context *c, const void *unused)
{
	struct stp_recorder *recorder = stp_record_open(c, STP_RECORD_START);

	(void)unused;
	start.time = stp_platform_monotonic_ns();
	start.since_1970 = stp_platform_realtime_ns();
	for (const struct stp_context *each = stp_session.contexts; each; each = each->next)
		start.cpu_count = STP_LARGER(start.cpu_count, (stp_u64)each->cpu + 1);
	stp_record_number(recorder, STP_RECORDS_VERSION);
	stp_record_number(recorder, (stp_s64)start.time);
	stp_record_number(recorder, (stp_s64)start.since_1970);
	stp_record_number(recorder, (stp_s64)start.cpu_count);
	stp_record_close(recorder);
}

void stp_records_repeat_start(void)
{
	if (start.cpu_count)
		stp_platform_send(STP_RECORDS_START, (const char *)&start, sizeof(start));
}

static void record_end(struct stp_context *c, const void *unused)
{
	stp_s64 time = (stp_s64)stp_platform_monotonic_ns();
	struct stp_recorder *recorder;

	(void)unused;
	for (const struct stp_context *each = stp_session.contexts; each; each = each->next) {
		if (!each->recorder->lost_events)
			continue;
		recorder = stp_record_open(c, STP_RECORD_LOST);
		stp_record_number(recorder, each->cpu);
		stp_record_number(recorder, (stp_s64)each->recorder->lost_events);
		stp_record_number(recorder, time);
		stp_record_close(recorder);
	}
	recorder = stp_record_open(c, STP_RECORD_END);
	stp_record_number(recorder, time);
	stp_record_close(recorder);
}

void stp_records_begin(void)
{
	if (stp_record_form != STP_FORM_TEXT)
		stp_platform_run_serial(record_start, STP_NULL);
}

void stp_records_end(void)
{
	if (stp_record_form != STP_FORM_TEXT)
		stp_platform_run_serial(record_end, STP_NULL);
	for (const struct stp_context *each = stp_session.contexts; each; each = each->next) {
		if (each->recorder->lost_events)
			stp_report_warning("events lost on CPU %d: %llu; raise -s", each->cpu,
					   each->recorder->lost_events);
	}
}
