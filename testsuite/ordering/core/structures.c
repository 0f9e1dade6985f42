/* Uses each shared structure of the core from several CPUs. FILE LINE weakens a barrier. */
#include <assert.h>
#include <stdlib.h>

#include "core/stack_store.h"
#include "core/supply.h"
#include "cpus.h"

#define STRING_LIMIT 63
#define USUAL_STRING_LIMIT 15
#define CACHED_SHARES 4
#define ROOM_FOR_CACHE 1024
#define CACHE(place, bytes)                                                                        \
	{                                                                                          \
		(place) * ROOM_FOR_CACHE, CACHED_SHARES, STP_CACHE_ENTRY_HEADER_BYTES + (bytes)    \
	}

/* Not all of its functions are called here, which clang reports. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
STP_DEFINE_LOOKUP(by_number, 1, 0)
#pragma GCC diagnostic pop

enum {
	HITS,
	COUNTS,
	LATENCIES,
	STARTS
};

static stp_s64 hits;
static struct stp_map *counts, *latencies, *starts;

static const struct stp_global globals[] = {
	[HITS] = { .storage = &hits, .share_offset = STP_SHARE_HEADER_BYTES, .has_shares = 1 },
	[COUNTS] = { .storage = &counts,
		     .key_count = 1,
		     .capacity = 64,
		     .grows = 1,
		     .has_shares = 1,
		     .element_cache = CACHE(1, sizeof(stp_s64)) },
	[LATENCIES] = { .storage = &latencies,
			.kind = STP_AGGREGATE,
			.key_count = 1,
			.capacity = 64,
			.has_shares = 1,
			.tracks_percentiles = 1,
			.element_cache = CACHE(2, sizeof(struct stp_aggregate)),
			.page_cache = CACHE(3, STP_CACHED_PAGE_BYTES) },
	[STARTS] = { .storage = &starts,
		     .key_count = 1,
		     .capacity = 64,
		     .slot_offset = STP_LOCK_BYTES },
};

const struct stp_script stp_script = {
	.limits = { .actions = 1000,
		    .string_length = STRING_LIMIT,
		    .usual_string_length = USUAL_STRING_LIMIT },
	.globals = globals,
	.global_count = STP_COUNT_OF(globals),
	.share_bytes = 4 * ROOM_FOR_CACHE,
	.stripe_bytes = STP_CACHE_LINE_BYTES,
	.thread_bytes = sizeof(stp_s64),
	.keeps_stacks = 1,
	.gathers = 1,
	.keeps_long_strings = 1,
};

static struct stp_context *contexts[CPU_COUNT];

/* A script's start */

static int set_by_begin_probe;

static void begin(int cpu)
{
	if (cpu == 0) {
		set_by_begin_probe = 1;
		stp_session_begin();
	}
	while (!stp_session_is_running())
		continue;
	assert(set_by_begin_probe);
}

/* Locks */

#define LOCK_ROUNDS 300
#define TURNS_THAT_MAKE_A_QUEUE 400

STP_DEFINE_LOCK(lock);
static int first_half, second_half;

static void read_and_write(int cpu)
{
	for (int i = 0; i < LOCK_ROUNDS; i++) {
		const struct stp_lock_use use = { &lock, i % 2 };

		assert(stp_lock_all(contexts[cpu], &use, 1));
		assert(first_half == second_half);
		if (use.exclusive)
			first_half++;
		for (int turns = i % 99 ? 1 : TURNS_THAT_MAKE_A_QUEUE; turns; turns--)
			let_others_run();
		if (use.exclusive)
			second_half++;
		stp_unlock_all(contexts[cpu], &use, 1);
	}
}

/* The supply of blocks */

#define BLOCKS_TAKEN 100

static void take_blocks(int cpu)
{
	for (int taken = 0; taken < BLOCKS_TAKEN;) {
		struct stp_block *block = stp_supply_take(contexts[cpu]);

		if (!block || cpu == 0)
			stp_supply_refill();
		assert(!block || (block->bytes && !block->next));
		taken += block != STP_NULL;
	}
}

/* Tallies, and an array that grows past its first segment */

#define TALLY_KEYS (STP_SEGMENT_BUCKETS + 100)
#define TALLIES_PER_LATENCY_KEY 64
#define TALLIES_PER_GATHERING 500

static void add_to_tallies(struct stp_context *c, stp_s64 number)
{
	const union stp_value key = { number }, coarse_key = { number / TALLIES_PER_LATENCY_KEY };
	stp_s64 sample = 1LL << random_below(16);
	void *value = by_number_insert_together(c, counts, &key);

	++*STP_SHARE(c, stp_s64, &globals[HITS]);
	stp_tally_number(c, value, &globals[COUNTS], 1);
	value = by_number_insert_together(c, latencies, &coarse_key);
	assert(stp_tally_for_percentiles(c, value, &globals[LATENCIES], sample));
	stp_tally_sample(c, value, &globals[LATENCIES], sample);
}

static stp_s64 sum_of_tally(struct stp_map *map)
{
	stp_s64 sum = 0, *value;

	/* An aggregate starts with its count. */
	for (union stp_value key = { 0 }; (value = by_number_find(map, &key)); key.number++)
		sum += *value;
	return sum;
}

static void tally(int cpu)
{
	const struct stp_lock_use own = { STP_OWN_TALLY_LOCK, 1 };
	struct stp_context *c = contexts[cpu];

	for (stp_s64 i = 1; i <= TALLY_KEYS; i++) {
		assert(stp_lock_all(c, &own, 1));
		add_to_tallies(c, i - 1);
		stp_unlock_all(c, &own, 1);
		if (i % TALLIES_PER_GATHERING)
			continue;
		assert(stp_gather(c, STP_NULL, 0));
		assert(sum_of_tally(counts) == hits && sum_of_tally(latencies) == hits);
		stp_finish_gathering();
	}
}

/* Stripes */

#define STRIPE_ROUNDS 500

static void use_stripes(int cpu)
{
	const struct stp_lock_use own = { STP_OWN_STRIPE_LOCK, 1 };
	struct stp_context *c = contexts[cpu];
	stp_s64 expected[2] = { 0 };

	for (int i = 0; i < STRIPE_ROUNDS; i++) {
		/* Every CPU has a thread on each of two stripes. */
		unsigned int stripe = random_below(2);
		const union stp_value thread = { cpu * ((stp_s64)stp_stripes.mask + 1) + stripe };
		const stp_s64 *found;

		stp_choose_stripe(c, thread.number);
		assert(stp_lock_all(c, &own, 1));
		found = stp_striped_find(&globals[STARTS], &thread);
		assert((found ? *found : 0) == expected[stripe]);
		expected[stripe] = random_below(3) ? i : 0;
		if (expected[stripe])
			*(stp_s64 *)stp_striped_insert(c, &globals[STARTS], &thread) = i;
		else
			stp_striped_remove(&globals[STARTS], &thread);
		stp_unlock_all(c, &own, 1);
	}
}

/* The table of stacks. A frame with a caller would hash by an address, which no two runs share. */

#define FRAMES 300

static void intern_frames(int cpu)
{
	for (stp_u64 offset = 0; offset < FRAMES; offset++) {
		const struct stp_stack_node *node =
			stp_intern_frame(contexts[cpu], STP_NULL, STP_FRAME_KERNEL, offset);

		assert(node->offset == offset && stp_find_stack(contexts[cpu], node->id) == node);
	}
}

/* Threads' variables. So many come and go that some take the records of other CPUs' threads. */

#define THREADS 1500

static stp_u64 current_threads[CPU_COUNT];

stp_u64 stp_platform_thread(void)
{
	return current_threads[current_cpu()];
}

static void run_threads(int cpu)
{
	struct stp_context *c = contexts[cpu];

	for (int i = 1; i <= THREADS; i++) {
		current_threads[cpu] = (stp_u64)cpu * THREADS + (stp_u64)i;
		assert(stp_find_thread_values(c) == stp_no_thread_values);
		/* One CPU's threads only read, so it never takes the lock that would order it. */
		if (cpu == 0)
			continue;
		assert(stp_claim_thread_values(c));
		assert(++*(stp_s64 *)stp_find_thread_values(c) == 1);
		stp_forget_thread(current_threads[cpu]);
	}
}

/* Long strings of @entry. The later calls never return, so their places are taken over. */

#define CALLS_THAT_RETURN 200
#define CALLS 300

static void keep_strings(int cpu)
{
	STP_STRING_STORAGE(STRING_LIMIT) given, taken;
	stp_word kept[1 + STP_STRING_WORDS(USUAL_STRING_LIMIT)];

	stp_string_set(STP_STRING(given), &"012 is longer than the usual string"[cpu]);
	for (int i = 0; i < CALLS; i++) {
		stp_keep_string((void *)kept, STP_STRING(given));
		if (i >= CALLS_THAT_RETURN)
			continue;
		stp_take_kept_string((void *)kept, STP_STRING(taken));
		assert(stp_string_equal(STP_STRING(given), STP_STRING(taken)) ||
		       taken.length == USUAL_STRING_LIMIT);
	}
}

int main(int count, char **arguments)
{
	if (count == 3)
		weaken(arguments[1], atoi(arguments[2]));
	assert(stp_session_prepare());
	for (int cpu = 0; cpu < CPU_COUNT; cpu++) {
		contexts[cpu] = stp_context_create(cpu);
		stp_lift_budget(contexts[cpu]);
	}
	run_on_every_cpu(begin);
	run_on_every_cpu(read_and_write);
	assert(second_half == CPU_COUNT * LOCK_ROUNDS / 2);
	run_on_every_cpu(take_blocks);
	stp_supply_refill();
	run_on_every_cpu(intern_frames);
	run_on_every_cpu(run_threads);
	run_on_every_cpu(keep_strings);
	run_on_every_cpu(use_stripes);
	run_on_every_cpu(tally);
	stp_move_shares();
	assert(hits == CPU_COUNT * TALLY_KEYS && sum_of_tally(counts) == hits);
	return 0;
}
