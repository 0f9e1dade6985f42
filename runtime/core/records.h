/* SPDX-License-Identifier: GPL-2.0 */
/* Writes the typed records of abi/records.h. */
#ifndef STP_CORE_RECORDS_H
#define STP_CORE_RECORDS_H

#include "../abi/containers.h"
#include "../abi/records.h"

/* Set before the script starts. */
extern enum stp_record_form stp_record_form;

/* Each context has one. */
stp_size stp_recorder_bytes(void);
void stp_recorder_prepare(struct stp_recorder *recorder, struct stp_context *c);
/* Before the first probe, and after the last. The second also warns of lost events. */
void stp_records_begin(void);
void stp_records_end(void);
/* For a staprun that attaches. */
void stp_records_repeat_start(void);

/* What stands in for printing, where stp_record_form asks for it. */
void stp_record_text(struct stp_context *c, const char *bytes, stp_size length);
/* `value` and `aggregate` are a scalar's, or those of an element in its array. */
void stp_record_global(struct stp_context *c, const struct stp_global *global, const void *value);
void stp_record_histogram(struct stp_context *c, const struct stp_aggregate *aggregate,
			  const struct stp_histogram_shape *shape);

/* A CPU has one record open at a time, and its printed text must have been flushed. */
struct stp_recorder *stp_record_open(struct stp_context *c, enum stp_record_kind kind);
void stp_record_number(struct stp_recorder *recorder, stp_s64 value);
void stp_record_string(struct stp_recorder *recorder, const char *bytes, stp_size length);
/* False if the record was dropped. */
_Bool stp_record_close(struct stp_recorder *recorder);

#endif
