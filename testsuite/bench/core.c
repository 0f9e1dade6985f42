// SPDX-License-Identifier: GPL-2.0
/* The runtime core on real processors: what handlers do to globals, and how arrays scale. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/internal.h"
#include "core/supply.h"

#define HITS 10000000
#define LOOKUPS 2000000
#define SORT_LIMIT 10

const struct stp_script stp_script = {
	.limits = { .actions = 1000, .string_length = 4607, .usual_string_length = 511 },
	.share_bytes = sizeof(stp_s64),
};

static const struct stp_histogram_shape logarithmic = { .bucket_count = STP_LOG_BUCKETS };
static const struct stp_global counter = { .name = "counter", .has_shares = 1 };
static const struct stp_global numbers = {
	.name = "numbers", .key_count = 1, .capacity = 2048, .grows = 1, .is_sorted = 1
};
static const struct stp_global histograms = { .name = "histograms",
					      .kind = STP_AGGREGATE,
					      .key_count = 1,
					      .capacity = 2048,
					      .histograms = &logarithmic,
					      .histogram_count = 1 };

STP_DEFINE_LOOKUP(by_number, 1, 0)
STP_DEFINE_LOCK(lock);
static const struct stp_lock_use global_lock = { &lock, 1 }, own_lock = { STP_OWN_TALLY_LOCK, 1 };
static stp_s64 count;
static struct stp_map *by_cpu;

/* Processor time, which other work on the machine disturbs less than it does the clock. */
static double thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Handlers, as the translator writes them */

static void count_with_lock(struct stp_context *c)
{
	stp_lock_all(c, &global_lock, 1);
	count++;
	stp_unlock_all(c, &global_lock, 1);
}

static void count_in_tally(struct stp_context *c)
{
	++*STP_SHARE(c, stp_s64, &counter);
}

static void count_in_gathered_tally(struct stp_context *c)
{
	stp_lock_all(c, &own_lock, 1);
	count_in_tally(c);
	stp_unlock_all(c, &own_lock, 1);
}

static void sample_with_lock(struct stp_context *c)
{
	const union stp_value key = { c->cpu };

	stp_lock_all(c, &global_lock, 1);
	stp_add_sample(by_number_insert(c, by_cpu, &key), &histograms, 1000);
	stp_unlock_all(c, &global_lock, 1);
}

static void sample_in_tally(struct stp_context *c)
{
	const union stp_value key = { c->cpu };

	stp_tally_sample(by_number_insert_together(c, by_cpu, &key), &histograms, 1000);
}

struct cpu {
	struct stp_context *c;
	stp_handler handler;
	pthread_t thread;
	double ns;
};

static void *hit_repeatedly(void *argument)
{
	struct cpu *cpu = argument;
	volatile stp_handler handler = cpu->handler;
	struct stp_context *c = cpu->c;
	double start = thread_ns();

	for (int i = 0; i < HITS; i++)
		handler(c);
	cpu->ns = (thread_ns() - start) / HITS;
	return NULL;
}

static void measure_handler(const char *name, stp_handler handler)
{
	struct cpu cpus[] = { { stp_context_create(0), handler },
			      { stp_context_create(1), handler } };

	hit_repeatedly(&cpus[0]);
	printf("%-28s %6.1f", name, cpus[0].ns);
	pthread_create(&cpus[1].thread, NULL, hit_repeatedly, &cpus[1]);
	hit_repeatedly(&cpus[0]);
	pthread_join(cpus[1].thread, NULL);
	printf(" %9.1f\n", (cpus[0].ns + cpus[1].ns) / 2);
	stp_context_destroy(cpus[0].c);
	stp_context_destroy(cpus[1].c);
}

/* Arrays */

static double time_lookups(const struct stp_map *map, stp_s64 keys)
{
	double start = thread_ns();

	for (stp_u64 i = 0; i < LOOKUPS; i++) {
		const union stp_value key = { (stp_s64)((stp_u32)stp_mix(0, i) * (stp_u64)keys >>
							32) };

		if (!by_number_find(map, &key))
			abort();
	}
	return (thread_ns() - start) / LOOKUPS;
}

static double elements_per_lookup(const struct stp_table *table, stp_s64 size)
{
	stp_s64 visited = 0;

	for (stp_u32 i = 0; i < table->bucket_count; i++) {
		stp_s64 depth = 0;

		for (struct stp_element *at = *stp_bucket_at(table, i); at; at = at->chain)
			visited += ++depth;
	}
	return (double)visited / (double)size;
}

static void measure_array(struct stp_context *c, stp_s64 size)
{
	struct stp_map *map = stp_map_create(&numbers);
	struct stp_cursor cursor = { map, .column = STP_BY_VALUE, .limit = SORT_LIMIT };
	double start = thread_ns();

	for (union stp_value key = { 0 }; key.number < size; key.number++)
		*(stp_u64 *)by_number_insert(c, map, &key) = stp_mix(0, (stp_u64)key.number);
	printf("%8lld %9.1f", size, (thread_ns() - start) / (double)size);
	printf(" %8.2f %12.1f %12.1f", elements_per_lookup(stp_table_of(map), size),
	       time_lookups(map, 1000), time_lookups(map, size));
	start = thread_ns();
	while (stp_cursor_next(c, &cursor))
		continue;
	printf(" %14.1f\n", (thread_ns() - start) / (double)size);
	stp_map_destroy(map);
}

int main(void)
{
	struct stp_context *c = stp_context_create(0);

	stp_supply_create();
	by_cpu = stp_map_create(&histograms);
	printf("%-26s 1 thread 2 threads\n", "ns for each hit");
	measure_handler("counter, locked", count_with_lock);
	measure_handler("counter, tally", count_in_tally);
	measure_handler("counter, gathered tally", count_in_gathered_tally);
	measure_handler("histogram by CPU, locked", sample_with_lock);
	measure_handler("histogram by CPU, tally", sample_in_tally);

	stp_lift_budget(c);
	puts("elements  ns/insert  visited  ns/hot find  ns/any find  ns/element, top 10");
	for (stp_s64 size = 10000; size <= 1000000; size *= 10)
		measure_array(c, size);
	return 0;
}
