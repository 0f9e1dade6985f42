/* SPDX-License-Identifier: GPL-2.0 */
/* The line that a CPU is composing, of a record or of an event as text. */
#ifndef STP_CORE_RECORDER_H
#define STP_CORE_RECORDER_H

#include "records.h"

#define LINE_BYTES 4096
/* More than a number or an escaped byte takes, with the newline that may follow. */
#define LONGEST_STEP 32

struct stp_recorder {
	struct stp_context *c;
	stp_u64 lost_events;
	char *at;
	_Bool is_continued, was_dropped;
	char line[LINE_BYTES];
};

struct stp_recorder *stp_open_line(struct stp_context *c);
/* Sends what there is, as a part of the line. */
void stp_continue_line(struct stp_recorder *recorder);

/* Afterwards there is room for LONGEST_STEP bytes. */
static inline void make_room(struct stp_recorder *recorder)
{
	if (stp_unlikely(recorder->at > recorder->line + LINE_BYTES - LONGEST_STEP))
		stp_continue_line(recorder);
}

#endif
