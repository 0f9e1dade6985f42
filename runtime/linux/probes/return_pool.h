/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that the kernel takes for a kretprobe's pending calls. It is plain arithmetic. */
#ifndef STP_LINUX_PROBES_RETURN_POOL_H
#define STP_LINUX_PROBES_RETURN_POOL_H

#include "../../abi/types.h"

struct stp_return_pool {
	stp_u64 cpus, page_bytes;
	stp_u64 instance_bytes; /* With its @entry values. */
	/* As in lib/objpool.c: every CPU has a ring with room for all instances, in whole pages. */
	_Bool has_rings;
};

static inline stp_u64 stp_power_of_two_above(stp_u64 number)
{
	return number > 1 ? 2ULL << (63 - __builtin_clzll(number - 1)) : 1;
}

static inline stp_u64 stp_return_pool_bytes(const struct stp_return_pool *pool, stp_u64 instances)
{
	const stp_u64 ring_head_bytes = 16;
	stp_u64 ring, own_instances, pages;

	if (!pool->has_rings)
		return instances * stp_power_of_two_above(pool->instance_bytes);
	ring = ring_head_bytes + stp_power_of_two_above(instances) * sizeof(void *);
	own_instances = (instances + pool->cpus - 1) / pool->cpus;
	pages = (ring + own_instances * pool->instance_bytes + pool->page_bytes - 1) /
		pool->page_bytes;
	return pool->cpus * pages * pool->page_bytes;
}

/* For each of `sites`, when the script does not say. `budget` is for them all. */
static inline stp_u64 stp_usual_return_instances(const struct stp_return_pool *pool, stp_u64 sites,
						 stp_u64 budget)
{
	const stp_u64 shared_out = 32768, most_of_a_share = 8192, per_cpu = 6, fewest = 16;
	stp_u64 least = pool->cpus > fewest ? pool->cpus : fewest;
	stp_u64 count = shared_out / sites < most_of_a_share ? shared_out / sites : most_of_a_share;
	stp_u64 affordable;

	count = count > per_cpu * pool->cpus ? count : per_cpu * pool->cpus;
	count = count > least ? count : least;
	/* Fewer than `least` would miss calls that merely run at once. Whole pages make it no less.
	 */
	affordable = budget / sites;
	if (affordable < stp_return_pool_bytes(pool, least))
		affordable = stp_return_pool_bytes(pool, least);
	while (stp_return_pool_bytes(pool, count) > affordable)
		count = count / 2 > least ? count / 2 : least;
	return count;
}

#endif
