// SPDX-License-Identifier: GPL-2.0
/* Filling and emptying the CPUs' caches of shares. abi/shares.h has the layout. */
#include "internal.h"

/* So keys that take turns at an entry cost little more than they would with no cache. */
#define MISSES_BEFORE_EVICTION 16
/* Emptying the caches of all the CPUs may take this part of a hit's budget. */
#define GATHERING_SHARE 4

_Static_assert(sizeof(struct stp_share_header) == STP_SHARE_HEADER_BYTES, "no padding");
_Static_assert(sizeof(struct stp_share_cache) == STP_CACHE_HEADER_BYTES, "no padding");
_Static_assert(sizeof(struct stp_cached_share) == STP_CACHE_ENTRY_HEADER_BYTES, "no padding");

static stp_s64 most_work_to_gather;

void stp_share_caches_prepare(void)
{
	stp_s64 cpus = 0;

	for (const struct stp_context *each = stp_session.contexts; each; each = each->next)
		cpus++;
	most_work_to_gather = stp_script.gathers
				      ? stp_work_of_hit() / GATHERING_SHARE / STP_LARGER(cpus, 1)
				      : STP_NO_LIMIT;
}

static stp_s64 cost_of_handing_in(const struct stp_global *global,
				  const struct stp_cache_shape *shape)
{
	stp_size bytes = shape == &global->page_cache ? STP_PERCENTILE_SLOTS * sizeof(stp_s64)
						      : shape->entry_bytes;

	return 2 * (stp_s64)STP_COST_OF_NEAR_CACHE_MISS + (stp_s64)bytes / 4;
}

/* Other CPUs may be adding to the target, unless this is a gathering. */
static void hand_in(const struct stp_global *global, const struct stp_cache_shape *shape,
		    struct stp_cached_share *entry)
{
	void *share = entry + 1;

	if (shape == &global->page_cache) {
		const stp_u16 *counts = share;

		for (stp_u32 i = 0; i < STP_PERCENTILE_SLOTS; i++) {
			if (counts[i])
				stp_add_atomically((stp_s64 *)entry->target + i, counts[i]);
		}
	} else if (global->kind == STP_LONG) {
		stp_add_atomically(entry->target, *(stp_s64 *)share);
	} else {
		stp_lock_briefly(&stp_value_element(entry->target)->is_busy);
		stp_aggregate_merge(entry->target, share, global);
		stp_unlock_briefly(&stp_value_element(entry->target)->is_busy);
	}
	__builtin_memset(entry, 0, shape->entry_bytes);
}

_Bool stp_claim_cache_entry(struct stp_context *c, const struct stp_global *global,
			    const struct stp_cache_shape *shape, stp_u32 index, void *target)
{
	struct stp_cached_share *entry = stp_cache_entry(c, shape, index);
	stp_s64 *work_to_gather = &stp_share_header(c)->work_to_gather;
	stp_s64 cost = cost_of_handing_in(global, shape);

	if (entry->target) {
		if (++entry->misses < MISSES_BEFORE_EVICTION)
			return 0;
		stp_owe_work(c, cost);
		hand_in(global, shape, entry);
	} else {
		if (*work_to_gather + cost > most_work_to_gather)
			return 0;
		*work_to_gather += cost;
		stp_cache_of(c, shape)->used[index / 64] |= 1ULL << index % 64;
	}
	entry->target = target;
	return 1;
}

static stp_s64 empty_cache(struct stp_context *owner, const struct stp_global *global,
			   const struct stp_cache_shape *shape)
{
	stp_u64 *used = stp_cache_of(owner, shape)->used;
	stp_s64 work = 0;

	for (stp_size word = 0; word * 64 < shape->entry_count; word++) {
		for (; used[word]; used[word] &= used[word] - 1) {
			stp_size index = word * 64 + (stp_size)__builtin_ctzll(used[word]);

			hand_in(global, shape, stp_cache_entry(owner, shape, index));
			work += cost_of_handing_in(global, shape);
		}
	}
	return work;
}

stp_s64 stp_empty_share_caches(struct stp_context *owner, const struct stp_global *global)
{
	stp_s64 work = empty_cache(owner, global, &global->element_cache) +
		       empty_cache(owner, global, &global->page_cache);

	stp_share_header(owner)->work_to_gather -= work;
	return STP_COST_OF_NEAR_CACHE_MISS + work;
}
