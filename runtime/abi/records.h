/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Typed records: what a script writes in place of plain text once staprun has asked for them, and
 * what staprun turns into JSON or CTF. They are lines, so whatever carries text carries them too.
 *
 * A line is a mark, its CPU in hexadecimal, a space, and a piece of a record. A record is a kind,
 * then values that each start with a tab. A number is hexadecimal, in two's complement. A string
 * starts with a double quote, and has \t, \n and \\ in place of those three bytes. So no text, from
 * a script or from a program, can start a value or a line.
 */
#ifndef STP_ABI_RECORDS_H
#define STP_ABI_RECORDS_H

#include "types.h"

#define STP_RECORDS_VERSION 1

enum stp_record_form {
	STP_FORM_TEXT,	 /* No records: an event is a line of text. */
	STP_FORM_EVENTS, /* Globals and histograms are printed, as text records. */
	STP_FORM_ALL,
};

/* The payload of STP_RECORD_FORM, and of STP_ASK_RECORD_FORM, whose write fails if it has not. */
struct stp_record_form_message {
	stp_s32 form;
};

/* STP_RECORDS_START repeats the first record ahead of the answer to STP_ATTACH. */
struct stp_records_start_message {
	stp_u64 time, since_1970, cpu_count;
};

/* A long record takes several lines of its CPU. If one is dropped, the rest are not sent. */
#define STP_MARK_WHOLE '='
#define STP_MARK_FIRST '<'
#define STP_MARK_MIDDLE '+'
#define STP_MARK_LAST '>'

/* Times are the monotonic clock's nanoseconds. `lost` counts a CPU's dropped events so far. */
enum stp_record_kind {
	STP_RECORD_START = 'S', /* version, time, the time since 1970, CPUs */
	STP_RECORD_EVENT =
		'E',	       /* lost, time, pid, tid, address, process, name, (field, value)... */
	STP_RECORD_TEXT = 'T', /* text */
	STP_RECORD_GLOBAL =
		'G', /* name, key count, keys..., then a value or count, min, max, sum, avg */
	STP_RECORD_HISTOGRAM =
		'H', /* name, key count, keys..., step, (lowest, highest, count)... */
	STP_RECORD_MESSAGE =
		'M',		/* A warning or an error, with its prefix. staprun writes these. */
	STP_RECORD_STACK = 'K', /* label, folded frames, unit, count. So too. */
	STP_RECORD_LOST = 'L',	/* CPU, lost, time */
	STP_RECORD_END = 'Z',	/* time */
};

#define STP_MAX_EVENT_FIELDS 32

struct stp_context;
struct stp_string;

/*
 * emit(). Each field follows as its name, a string, and its value: a string if its bit is set in
 * `string_fields`, or else an stp_s64. It fails if the event's name is empty.
 */
void stp_emit_event(struct stp_context *c, const struct stp_string *name, stp_s64 pid, stp_s64 tid,
		    const struct stp_string *process, stp_s64 address, stp_s64 field_count,
		    stp_s64 string_fields, ...);

#endif
