// SPDX-License-Identifier: GPL-2.0
/*
 * The runtime core on real processors. It is linked with the C that the translator made of a
 * script. `core NAME` times that script's handlers, and `core` shows how arrays scale.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "abi/syscall_formats.h"
#include "core/internal.h"
#include "core/stack_store.h"
#include "core/supply.h"
#include "user/user.h"

#define HITS 10000
#define RUNS 200
#define LOOKUPS 2000000
#define SORT_LIMIT 10

static const struct stp_global numbers = {
	.name = "numbers", .key_count = 1, .capacity = 2048, .grows = 1, .is_sorted = 1
};

STP_DEFINE_LOOKUP(by_number, 1, 0)

/* Processor time, which other work on the machine disturbs less than it does the clock. */
static double thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* What stands in for the kernel. Every thread meets the same calls, stacks and latencies. */

#define SYSTEM_CALLS 16
#define STACKS 16
#define STACK_DEPTH 8

static __thread stp_u64 chance, clock_ns;

stp_u64 stp_platform_thread(void)
{
	return 1;
}

stp_s64 stp_fn_tid(struct stp_context *c)
{
	return 1000 + c->cpu;
}

stp_s64 stp_fn_pid(struct stp_context *c)
{
	return 1000;
}

stp_s64 stp_fn_stp_pid(struct stp_context *c)
{
	return 1;
}

stp_s64 stp_fn_target(struct stp_context *c)
{
	return 0;
}

stp_s64 stp_fn_target_cgroup(struct stp_context *c)
{
	return 0;
}

void stp_fn_execname(struct stp_context *c, struct stp_string *result)
{
	stp_string_set(result, "server");
}

stp_s64 stp_fn_ktime_get_ns(struct stp_context *c)
{
	return (stp_s64)(clock_ns += 200 + (chance >> 40) % 4000);
}

void stp_fn_syscall_name(struct stp_context *c, struct stp_string *result, stp_s64 number)
{
	const char name[] = { 'c', 'a', 'l', 'l', '_', (char)('a' + number), 0 };

	stp_string_set(result, name);
}

stp_s64 stp_fn_stack_id(struct stp_context *c)
{
	const struct stp_stack_node *node = NULL;

	for (stp_u64 depth = 0; depth < STACK_DEPTH; depth++)
		node = stp_intern_frame(c, node, STP_FRAME_KERNEL, (chance >> 32) % STACKS + depth);
	return (stp_s64)node->id;
}

/* Handlers */

struct cpu {
	struct stp_context *c;
	pthread_t thread;
	double ns;
	stp_u64 start, end; /* By the clock. */
};

static const struct stp_site *frequent_sites[4];
static size_t frequent_count;
static int threads_ready;

/* A hit is one event: each frequent probe fires once, in the script's order. */
static void hit(struct stp_context *c)
{
	stp_u64 entry_data[4], *arguments = c->state.arguments;

	chance = chance * 6364136223846793005ULL + 1442695040888963407ULL;
	arguments[STP_SYSCALL_NUMBER] = (chance >> 32) % SYSTEM_CALLS;
	arguments[STP_SYSCALL_RESULT] = chance >> 61 ? 0 : -1ULL; /* One call in eight fails. */
	c->entry_data = entry_data;
	for (size_t i = 0; i < frequent_count; i++) {
		c->site = frequent_sites[i];
		if (c->site->entry_handler)
			stp_run_handler(c, c->site->entry_handler);
		stp_run_handler(c, c->site->handler);
	}
}

static void *hit_repeatedly(void *argument)
{
	struct cpu *cpu = argument;
	double start = thread_ns();

	chance = (stp_u64)cpu->c->cpu;
	for (int i = 0; i < HITS; i++)
		hit(cpu->c);
	cpu->ns = (thread_ns() - start) / HITS;
	return NULL;
}

static void *hit_beside_other(void *argument)
{
	struct cpu *cpu = argument;

	__atomic_fetch_add(&threads_ready, 1, __ATOMIC_RELAXED);
	while (__atomic_load_n(&threads_ready, __ATOMIC_RELAXED) < 2)
		stp_relax();
	cpu->start = stp_platform_monotonic_ns();
	hit_repeatedly(cpu);
	cpu->end = stp_platform_monotonic_ns();
	return NULL;
}

/* 0 if the threads did not run side by side, since taking turns would hide any contention. */
static double time_two_threads(struct cpu *cpus)
{
	stp_u64 first_start;

	threads_ready = 0;
	pthread_create(&cpus[1].thread, NULL, hit_beside_other, &cpus[1]);
	hit_beside_other(&cpus[0]);
	pthread_join(cpus[1].thread, NULL);
	first_start = STP_SMALLER(cpus[0].start, cpus[1].start);
	for (int i = 0; i < 2; i++) {
		if ((double)(cpus[i].end - first_start) / HITS > 1.1 * cpus[i].ns)
			return 0;
	}
	return (cpus[0].ns + cpus[1].ns) / 2;
}

static double least_of(double so_far, double ns)
{
	return ns && (!so_far || ns < so_far) ? ns : so_far;
}

static int measure_handlers(const char *name)
{
	struct cpu cpus[] = { { stp_user_context }, { stp_context_create(1) } };
	double alone = 0, together = 0;

	for (stp_u32 i = 0; i < stp_script.site_count; i++) {
		const struct stp_site *site = &stp_script.sites[i];

		if (site->family != STP_FAMILY_LIFE && site->family != STP_FAMILY_TIMER &&
		    frequent_count < STP_COUNT_OF(frequent_sites))
			frequent_sites[frequent_count++] = site;
	}
	stp_session_begin();
	for (int run = 0; run < RUNS; run++) {
		hit_repeatedly(&cpus[0]);
		alone = least_of(alone, cpus[0].ns);
		together = least_of(together, time_two_threads(cpus));
	}
	if (together)
		printf("%-24s %8.1f %9.1f %6.2f\n", name, alone, together, together / alone);
	else
		printf("%-24s %8.1f   the machine is too busy for two\n", name, alone);
	return stp_session.error_count || stp_session.hits_without_memory;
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

int main(int count, char **arguments)
{
	struct stp_context *c = stp_user_context = stp_context_create(0);

	if (!stp_session_prepare())
		return 1;
	if (count > 1)
		return measure_handlers(arguments[1]);
	stp_lift_budget(c);
	puts("elements  ns/insert  visited  ns/hot find  ns/any find  ns/element, top 10");
	for (stp_s64 size = 10000; size <= 1000000; size *= 10)
		measure_array(c, size);
	return 0;
}
