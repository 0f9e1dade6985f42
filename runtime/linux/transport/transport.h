/* SPDX-License-Identifier: GPL-2.0 */
/* The module's files in /proc/systemtap. Each destroy undoes as much as its create did. */
#ifndef STP_LINUX_TRANSPORT_H
#define STP_LINUX_TRANSPORT_H

#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/types.h>

/* folder.c */
extern struct proc_dir_entry *stp_folder;
int stp_folder_create(void);
/* Removes the files in it too, and waits for calls on them to return. */
void stp_folder_remove(void);
/*
 * For `open` and `release` of a file that takes one opener. The module stays while the file is
 * open, because poll() leaves pointers to its wait queues in the hands of the kernel.
 */
int stp_claim_file(unsigned long *is_open);
void stp_release_file(unsigned long *is_open);

/* control.c: the file .cmd */
struct poll_table_struct;
struct stp_control_hooks {
	int (*receive)(u32 type, const void __user *payload, size_t length);
	/* What else staprun may be waiting for. */
	__poll_t (*poll)(struct file *file, struct poll_table_struct *table);
};

int stp_control_create(const struct stp_control_hooks *hooks);
void stp_control_destroy(void);
void stp_control_wake_reader(void);
/* From now on, warnings may use the room that is kept for errors. */
void stp_control_open_reserve(void);

/* trace.c: the files traceN. With no size it chooses one. */
int stp_trace_create(s64 megabytes);
void stp_trace_destroy(void);
void stp_trace_wake_readers(void);
/* Whether output is waiting for a reader that is not its process's main thread. */
bool stp_trace_has_busy_reader_threads(void);
u32 stp_trace_last_sequence(void);
bool stp_trace_was_read(void);
/* Warns of what was overwritten since the last call. Exact while every file has a reader. */
void stp_trace_report_overwritten(void);
struct stp_ring *stp_trace_ring(unsigned int cpu);

/* Copies into a circular buffer whose size is a power of two, at a position that only grows. */
static inline void stp_copy_into_ring(char *ring, size_t size, u64 position, const void *bytes,
				      size_t length)
{
	size_t offset = position & (size - 1);
	size_t before_end = min(length, size - offset);

	memcpy(ring + offset, bytes, before_end);
	if (unlikely(before_end < length))
		memcpy(ring, bytes + before_end, length - before_end);
}

#endif
