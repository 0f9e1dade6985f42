// SPDX-License-Identifier: GPL-2.0
/* Runs a handler in pieces, in the reader's task, and makes room for its text between them. */
#include "long_read.h"

#include <linux/delay.h>
#include <linux/ktime.h>
#include <linux/mm.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "abi/long_reads.h"

/* A piece ends early, so that the turn of a loop which passes these still has plenty. */
#define SHARES_OF_BUDGET 8
#define TEXT_OF_PIECE (1U << 20)
#define LEAST_ROOM_FOR_TURN (TEXT_OF_PIECE / 8 * 7)
#define LONGEST_TEXT (1U << 28)

/* So readers take at most a quarter of one CPU, and of the time of the script's locks. */
#define REST_PER_WORK 3
/* A piece that seems to deserve more was on a virtual CPU that was paused. */
#define LONGEST_REST_US 100000

static DEFINE_MUTEX(reader_lock);

/* What outlasts a piece. It belongs to whoever holds the lock. */
static struct {
	const struct stp_site *site;
	struct stp_text *text;
	struct stp_metric_state metric;
	void *frames; /* They take the place of the CPU's during each piece. */
	struct stp_hit hit;
	u64 start_ns;
	int error; /* Once there is one, no piece is under way. */
} reading;

/* The memory is the reader's and not the script's, whose arrays must not go short for it. */
static void *allocate(size_t bytes)
{
	if (bytes / PAGE_SIZE > (unsigned long)si_mem_available() / 2)
		return NULL;
	return __vmalloc(bytes, GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL);
}

static int make_room(struct stp_text *text)
{
	u32 capacity = max(2 * text->capacity, 2 * TEXT_OF_PIECE);
	char *bytes;

	if (text->capacity - text->length >= TEXT_OF_PIECE)
		return 0;
	if (capacity > LONGEST_TEXT)
		return -EFBIG;
	bytes = allocate(capacity);
	if (!bytes)
		return -ENOMEM;
	for (u32 done = 0; done < text->length; done += TEXT_OF_PIECE) {
		memcpy(bytes + done, text->bytes + done, min(text->length - done, TEXT_OF_PIECE));
		cond_resched();
	}
	vfree(text->bytes);
	*text = (struct stp_text){ bytes, text->length, capacity };
	return 0;
}

static int begin_piece(void)
{
	struct stp_text *text = reading.text;
	int error = fatal_signal_pending(current) ? -EINTR : make_room(text);

	if (error)
		return error;
	reading.start_ns = ktime_get_ns();
	if (!stp_hit_begin(&reading.hit, reading.site, _STP_PROBE_HANDLER_PROCFS, NULL))
		return -EAGAIN;
	reading.hit.c->state.procfs =
		(struct stp_procfs_state){ text->bytes, text->length, text->length + TEXT_OF_PIECE,
					   .metric = reading.metric };
	swap(reading.hit.c->frames, reading.frames);
	stp_start_budget(reading.hit.c);
	stp_note_edge_of_piece();
	return 0;
}

static int end_piece(void)
{
	struct stp_context *c = reading.hit.c;
	int error = c->state.procfs.was_cut ? -EFBIG : 0;
	u64 microseconds;

	if (c->last_error)
		error = -EIO;
	swap(c->frames, reading.frames);
	reading.text->length = c->state.procfs.length;
	reading.metric = c->state.procfs.metric;
	stp_note_edge_of_piece();
	/* Overload protection would end the script for its reader's sake. The rest stands in. */
	c->cached &= ~STP_CACHED_LONG_HIT;
	stp_finish_hit(c);
	stp_hit_end(&reading.hit);

	microseconds = (ktime_get_ns() - reading.start_ns) / NSEC_PER_USEC;
	microseconds = min_t(u64, REST_PER_WORK * microseconds, LONGEST_REST_US);
	usleep_range(microseconds, microseconds + microseconds / 4);
	return error;
}

bool stp_piece_is_over(const struct stp_context *c)
{
	return c->state.procfs.capacity - c->state.procfs.length < LEAST_ROOM_FOR_TURN ||
	       stp_has_spent_share(c, SHARES_OF_BUDGET);
}

struct stp_context *stp_next_piece(struct stp_context *c)
{
	reading.error = end_piece() ?: begin_piece();
	return reading.error ? NULL : reading.hit.c;
}

static int run_in_pieces(void)
{
	int error = begin_piece();

	if (error)
		return error;
	reading.site->handler(reading.hit.c);
	return reading.error ?: end_piece();
}

int stp_run_long_read(const struct stp_site *site, struct stp_text *text)
{
	int error;

	if (mutex_lock_killable(&reader_lock))
		return -EINTR;
	reading = (typeof(reading)){ site, text };
	reading.frames = allocate(max_t(size_t, stp_script.frame_bytes, 1));
	error = reading.frames ? run_in_pieces() : -ENOMEM;
	vfree(reading.frames);
	mutex_unlock(&reader_lock);
	return error;
}
