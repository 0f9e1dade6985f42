// SPDX-License-Identifier: GPL-2.0
/*
 * Output: one ring and one file for each CPU. A ring's only writer is whoever holds that CPU's
 * context, so it needs no lock. A file reads as a stream of whole records, and gives 0 when empty.
 * A full ring drops new records while its file is open, and its oldest ones while it is not.
 */
#include <linux/mm.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>

#include "../compat/files.h"
#include "../frame.h"
#include "transport.h"

#define MEGABYTE (1024UL * 1024)
#define USUAL_RING_BYTES (8 * MEGABYTE)
#define SMALLEST_RING_BYTES (8UL * STP_PRINT_BYTES)
#define LARGEST_RING_MEGABYTES 4096
/* By default all the rings together take no more than this part of the free memory. */
#define MEMORY_SHARE 32
/* Nor more than this part of STP_MAXMEMORY. */
#define LIMIT_SHARE 4
/* One that has grown takes no more than this part of the free memory. */
#define GROWN_MEMORY_SHARE 8

struct stp_ring {
	char *bytes;
	size_t size;
	u64 written;
	bool is_overwriting;
	unsigned long overwritten;

	/* The reader's side. It is always at the start of a record, for the next reader's sake. */
	u64 consumed ____cacheline_aligned;
	size_t part_read; /* Of the record there. */
	struct mutex reading;
	wait_queue_head_t readers;
	unsigned long is_open;
	bool has_reader_thread;
};

static struct stp_ring *rings;
static bool was_read;
static atomic_t last_sequence ____cacheline_aligned;

struct stp_ring *stp_trace_ring(unsigned int cpu)
{
	return &rings[cpu];
}

/* Pairs with take_records(): the reader's copy is over before its bytes are written again. */
static bool has_room(struct stp_ring *ring, size_t bytes)
{
	return ring->written + bytes - smp_load_acquire(&ring->consumed) <= ring->size;
}

/* Pairs with stp_platform_write(). */
static size_t unread_bytes(struct stp_ring *ring)
{
	return smp_load_acquire(&ring->written) - READ_ONCE(ring->consumed);
}

static size_t record_bytes(const struct stp_ring *ring, u64 position)
{
	size_t offset = (position + offsetof(struct stp_record_header, length)) & (ring->size - 1);
	u32 length;

	if (likely(offset + sizeof(length) <= ring->size)) {
		memcpy(&length, ring->bytes + offset, sizeof(length));
	} else {
		for (size_t i = 0; i < sizeof(length); i++)
			((char *)&length)[i] = ring->bytes[(offset + i) & (ring->size - 1)];
	}
	return sizeof(struct stp_record_header) + length;
}

u32 stp_trace_last_sequence(void)
{
	return atomic_read(&last_sequence);
}

bool stp_trace_was_read(void)
{
	return READ_ONCE(was_read);
}

void stp_trace_report_overwritten(void)
{
	unsigned long count = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		count += xchg(&rings[cpu].overwritten, 0);
	if (count)
		stp_report_warning("%lu of the oldest records of output were overwritten while "
				   "nothing read them; -s keeps more",
				   count);
}

void stp_trace_wake_readers(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (unread_bytes(&rings[cpu]))
			wake_up_interruptible(&rings[cpu].readers);
}

bool stp_trace_has_busy_reader_threads(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (READ_ONCE(rings[cpu].has_reader_thread) && unread_bytes(&rings[cpu]))
			return true;
	return false;
}

static void double_ring(void *argument)
{
	struct stp_ring *ring = argument;
	size_t size = 2 * ring->size;
	char *bytes;

	if (size > si_mem_available() * PAGE_SIZE / GROWN_MEMORY_SHARE)
		return;
	bytes = stp_platform_allocate(size);
	if (!bytes)
		return;
	mutex_lock(&ring->reading);
	/* With the old bytes in both halves, every position finds what it did before. */
	memcpy(bytes, ring->bytes, ring->size);
	memcpy(bytes + ring->size, ring->bytes, ring->size);
	swap(bytes, ring->bytes);
	ring->size = size;
	mutex_unlock(&ring->reading);
	stp_platform_free(bytes);
}

/*
 * False if the ring has a reader. The full barrier pairs with open_trace()'s, so that one of the
 * two sees the other's flag. The acquire pairs with stp_release_file(), and the release with
 * open_trace(): they pass `consumed` back and forth.
 */
static bool overwrite_oldest(struct stp_ring *ring, size_t bytes)
{
	bool is_unread;

	smp_store_mb(ring->is_overwriting, true);
	is_unread = !smp_load_acquire(&ring->is_open);
	while (is_unread && !has_room(ring, bytes)) {
		WRITE_ONCE(ring->consumed, ring->consumed + record_bytes(ring, ring->consumed));
		ring->overwritten++;
	}
	smp_store_release(&ring->is_overwriting, false);
	return is_unread;
}

static noinline bool make_room(struct stp_context *c, struct stp_ring *ring, size_t bytes)
{
	if (overwrite_oldest(ring, bytes))
		return true;
	/* staprun may read nothing while it waits for a begin or end probe, but those can sleep. */
	return stp_run_preemptibly(c, double_ring, ring) && has_room(ring, bytes);
}

bool stp_platform_write(struct stp_context *c, const char *bytes, stp_u32 length)
{
	struct stp_ring *ring = stp_cpu_state(c)->ring;
	struct stp_record_header header = { .length = length };
	size_t total = sizeof(header) + length;
	size_t offset;

	if (unlikely(!has_room(ring, total)) && !make_room(c, ring, total)) {
		stp_count_loss(STP_LOSS_OUTPUT, NULL, 1);
		return false;
	}
	offset = ring->written & (ring->size - 1);
	/* Only now, so that a dropped record leaves no gap for the reader to wait at. */
	header.sequence = atomic_inc_return(&last_sequence);
	if (likely(offset + sizeof(header) <= ring->size))
		memcpy(ring->bytes + offset, &header, sizeof(header));
	else
		stp_copy_into_ring(ring->bytes, ring->size, offset, &header, sizeof(header));
	stp_copy_into_ring(ring->bytes, ring->size, offset + sizeof(header), bytes, length);
	/* Pairs with unread_bytes(). */
	smp_store_release(&ring->written, ring->written + total);
	return true;
}

/* The size of as many whole records as fit. */
static size_t whole_records(struct stp_ring *ring, size_t unread, size_t capacity)
{
	size_t bytes = 0;

	if (unread <= capacity)
		return unread;
	for (;;) {
		size_t next = bytes + record_bytes(ring, ring->consumed + bytes);

		if (next > capacity)
			return bytes;
		bytes = next;
	}
}

static ssize_t take_records(struct stp_ring *ring, char __user *buffer, size_t capacity)
{
	size_t reach = ring->part_read + capacity;
	size_t unread = unread_bytes(ring);
	size_t whole = whole_records(ring, unread, reach);
	size_t offset = (ring->consumed + ring->part_read) & (ring->size - 1);
	/* A reader may also ask for less than a record, such as just its header. */
	size_t bytes = (whole ?: min(unread, reach)) - ring->part_read;
	size_t before_end = min(bytes, ring->size - offset);

	if (copy_to_user(buffer, ring->bytes + offset, before_end) ||
	    copy_to_user(buffer + before_end, ring->bytes, bytes - before_end))
		return -EFAULT;
	ring->part_read = whole ? 0 : ring->part_read + bytes;
	/* Pairs with has_room(). */
	smp_store_release(&ring->consumed, ring->consumed + whole);
	return bytes;
}

static ssize_t read_trace(struct file *file, char __user *buffer, size_t capacity, loff_t *position)
{
	struct stp_ring *ring = file->private_data;
	ssize_t result;

	mutex_lock(&ring->reading);
	result = take_records(ring, buffer, capacity);
	mutex_unlock(&ring->reading);
	if (result > 0)
		WRITE_ONCE(was_read, true);
	return result;
}

static __poll_t poll_trace(struct file *file, poll_table *table)
{
	struct stp_ring *ring = file->private_data;

	WRITE_ONCE(ring->has_reader_thread, !thread_group_leader(current));
	poll_wait(file, &ring->readers, table);
	return unread_bytes(ring) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int open_trace(struct inode *inode, struct file *file)
{
	struct stp_ring *ring = pde_data(inode);
	int error = stp_claim_file(&ring->is_open);

	if (error)
		return error;
	/* A writer that has not seen the claim is waited for. Both pair with overwrite_oldest(). */
	smp_mb();
	while (smp_load_acquire(&ring->is_overwriting))
		cpu_relax();
	ring->part_read = 0;
	file->private_data = ring;
	return stream_open(inode, file);
}

static int release_trace(struct inode *inode, struct file *file)
{
	struct stp_ring *ring = file->private_data;

	WRITE_ONCE(ring->has_reader_thread, false);
	stp_release_file(&ring->is_open);
	return 0;
}

static const struct proc_ops trace_operations = {
	.proc_open = open_trace,
	.proc_read = read_trace,
	.proc_poll = poll_trace,
	.proc_release = release_trace,
};

static size_t choose_ring_size(s64 megabytes)
{
	size_t all =
		min(stp_platform_free_memory() / MEMORY_SHARE, stp_memory_left() / LIMIT_SHARE);
	size_t share = all / num_possible_cpus();

	if (megabytes > 0)
		return roundup_pow_of_two(min_t(s64, megabytes, LARGEST_RING_MEGABYTES) * MEGABYTE);
	return rounddown_pow_of_two(clamp(share, SMALLEST_RING_BYTES, USUAL_RING_BYTES));
}

int stp_trace_create(s64 megabytes)
{
	size_t size = choose_ring_size(megabytes);
	unsigned int cpu;

	rings = stp_platform_allocate(nr_cpu_ids * sizeof(*rings));
	if (!rings)
		return -ENOMEM;
	memset(rings, 0, nr_cpu_ids * sizeof(*rings));
	for_each_possible_cpu(cpu) {
		struct stp_ring *ring = &rings[cpu];
		char name[sizeof("trace4294967295")];

		ring->size = size;
		ring->bytes = stp_platform_allocate(size);
		mutex_init(&ring->reading);
		init_waitqueue_head(&ring->readers);
		snprintf(name, sizeof(name), "trace%u", cpu);
		if (!ring->bytes ||
		    !proc_create_data(name, 0400, stp_folder, &trace_operations, ring))
			return -ENOMEM;
	}
	return 0;
}

void stp_trace_destroy(void)
{
	unsigned int cpu;

	if (!rings)
		return;
	for_each_possible_cpu(cpu)
		stp_platform_free(rings[cpu].bytes);
	stp_platform_free(rings);
}
