/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a CPU keeps in its context's shares. For a tally that is an array, that is a cache of its
 * additions to the elements that it uses most, and perhaps another for pages of percentiles.
 * Gathering empties the caches, so they never point to an element that a script could delete.
 */
#ifndef STP_ABI_SHARES_H
#define STP_ABI_SHARES_H

#include "context.h"
#include "script.h"
#include "sizes.h"

/* It comes first, in a script that has stripes or caches. */
struct stp_share_header {
	struct stp_lock *stripe_lock;
	stp_s64 work_to_gather; /* What emptying this CPU's caches will cost. */
};

/* What has been added follows: a number, an aggregate with no percentiles, or a page's counts. */
struct stp_cached_share {
	void *target;	/* An element's value, or a page. NULL if this entry is free. */
	stp_u64 misses; /* By other targets, since this one's latest addition. */
};

/* The entries follow. */
struct stp_share_cache {
	stp_u64 used[STP_MOST_CACHED_SHARES / 64];
};

STP_INLINE struct stp_share_header *stp_share_header(struct stp_context *c)
{
	return (struct stp_share_header *)c->shares;
}

STP_INLINE struct stp_share_cache *stp_cache_of(struct stp_context *c,
						const struct stp_cache_shape *shape)
{
	return (struct stp_share_cache *)((char *)c->shares + shape->offset);
}

STP_INLINE struct stp_cached_share *
stp_cache_entry(struct stp_context *c, const struct stp_cache_shape *shape, stp_size index)
{
	return (struct stp_cached_share *)((char *)(stp_cache_of(c, shape) + 1) +
					   index * shape->entry_bytes);
}

/* Whether the entry is now the target's. */
_Bool stp_claim_cache_entry(struct stp_context *c, const struct stp_global *global,
			    const struct stp_cache_shape *shape, stp_u32 index, void *target);

/* This CPU's share of the target. NULL if it has none, and must add to the target itself. */
STP_INLINE void *stp_cached_share(struct stp_context *c, const struct stp_global *global,
				  const struct stp_cache_shape *shape, stp_u32 number, void *target)
{
	stp_u32 index = number & (shape->entry_count - 1);
	struct stp_cached_share *entry;

	if (!shape->entry_count)
		return STP_NULL;
	entry = stp_cache_entry(c, shape, index);
	if (stp_unlikely(entry->target != target) &&
	    !stp_claim_cache_entry(c, global, shape, index, target))
		return STP_NULL;
	entry->misses = 0;
	return entry + 1;
}

#endif
