// SPDX-License-Identifier: GPL-2.0
/*
 * The record that tracefs would keep of a tracepoint's hit. Only the event's own code can make it,
 * and that writes to a tracing instance. So the script has an instance, in which no event is
 * enabled. A handler that wants a field calls the event's code with the hit's arguments, and takes
 * the record straight out of its CPU's buffer again.
 */
#include "trace_record.h"

#include <linux/module.h>
#include <linux/ring_buffer.h>
#include <linux/trace_events.h>
#include <linux/uaccess.h>

#include "../../core/native.h"
#include "../compat/trace_instances.h"
#include "../family.h"

#define BUFFER_BYTES (4 * PAGE_SIZE)
#define COST_OF_RECORD 400

/* As in probes/tracepoint.c, words beyond the real arguments do no harm. */
typedef void (*event_writer)(void *file, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64,
			     u64);

static struct trace_array *instance;
static struct trace_buffer *buffer;
static struct trace_event_file **files; /* By site. NULL where there is no event. */
static DEFINE_PER_CPU(struct trace_entry *, record_of_hit);

int stp_open_trace_records(void)
{
	files = stp_allocate_table(stp_script.site_count, sizeof(void *));
	if (!files)
		return -ENOMEM;
	instance = stp_get_trace_instance(THIS_MODULE->name);
	if (instance)
		return 0;
	stp_report_error(
		"the kernel refuses the tracing instance that a tracepoint's recorded fields "
		"need; use the tracepoint's arguments");
	return -ENODEV;
}

/* An instance's layout is private, but a reservation names its buffer. */
static void find_buffer(struct trace_event_file *file)
{
	struct trace_event_buffer reservation;

	if (!trace_event_buffer_reserve(&reservation, file, sizeof(struct trace_entry)))
		return;
	buffer = reservation.buffer;
	ring_buffer_discard_commit(buffer, reservation.event);
	/* It starts with more than a megabyte for each CPU, and never holds two records. */
	ring_buffer_resize(buffer, BUFFER_BYTES, RING_BUFFER_ALL_CPUS);
}

void stp_follow_trace_event(const struct stp_site *site, bool is_there)
{
	struct trace_event_file *file = NULL;

	if (is_there && site->group)
		file = trace_get_event_file(THIS_MODULE->name, site->group, site->label);
	if (!IS_ERR_OR_NULL(file)) {
		if (!buffer)
			find_buffer(file);
		/* To hold it would pin its module. It lasts for as long as the tracepoint can fire.
		 */
		trace_put_event_file(file);
	}
	/* Pairs with __trace_record(), which goes on to use `buffer`. */
	smp_store_release(&files[site - stp_script.sites], IS_ERR(file) || !buffer ? NULL : file);
}

void stp_close_trace_records(void)
{
	stp_platform_free(files);
	if (!instance)
		return;
	trace_array_put(instance);
	if (trace_array_destroy(instance))
		stp_report_warning(
			"the tracing instance '%s' is in use; remove it from tracefs with rmdir",
			THIS_MODULE->name);
}

/* The record stays in place until this CPU's next one is taken. */
static struct trace_entry *make_record(struct stp_context *c, struct trace_event_file *file)
{
	const typeof(c->state.arguments[0]) *words = c->state.arguments;
	struct ring_buffer_event *event;
	struct trace_entry *record;

	/* Options that the instance inherits, such as stacktrace, add records of their own. */
	while (ring_buffer_consume(buffer, c->cpu, NULL, NULL))
		continue;
	/* The code of a system call's event would otherwise take it that it may sleep. */
	pagefault_disable();
	((event_writer)file->event_call->class->probe)(file, words[0], words[1], words[2], words[3],
						       words[4], words[5], words[6], words[7],
						       words[8], words[9], words[10], words[11]);
	pagefault_enable();
	event = ring_buffer_consume(buffer, c->cpu, NULL, NULL);
	record = event ? ring_buffer_event_data(event) : NULL;
	return record && record->type == file->event_call->event.type ? record : NULL;
}

STP_LONG_NATIVE(__trace_record)
{
	/* Pairs with stp_follow_trace_event(). */
	struct trace_event_file *file = smp_load_acquire(&files[c->site - stp_script.sites]);
	struct trace_entry **record = this_cpu_ptr(&record_of_hit);

	if (!(c->cached & STP_CACHED_TRACE_RECORD)) {
		c->cached |= STP_CACHED_TRACE_RECORD;
		stp_owe_work(c, COST_OF_RECORD);
		*record = file ? make_record(c, file) : NULL;
	}
	if (!*record)
		stp_fail(c,
			 "the kernel made no record of this hit of %s; use the tracepoint's "
			 "arguments",
			 c->site->label);
	return (stp_s64)*record;
}
