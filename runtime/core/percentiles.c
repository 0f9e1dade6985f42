// SPDX-License-Identifier: GPL-2.0
/*
 * @percentile. Each power of two, of either sign, is a page of 64 counters, so the middle of a
 * counter's range is within 1/128 of any sample in it, and samples below 128 are exact. A scalar
 * has room for every page. An element has one, so that its first sample cannot fail, and takes
 * others from its array's memory as samples reach them.
 */
#include "map.h"

#define SLOT_BITS 6
/* An element's samples usually span fewer pages, so its neighbour's start beyond them. */
#define CACHED_PAGES_APART 11
#define FIRST_POSITIVE (STP_PERCENTILE_PAGES / 2 * STP_PERCENTILE_SLOTS)

struct ranks {
	stp_s64 own_pages_used;
	stp_s64 *pages[STP_PERCENTILE_PAGES]; /* From the lowest samples up. */
	stp_s64 own_pages[][STP_PERCENTILE_SLOTS];
};

_Static_assert(sizeof(struct ranks) == STP_PERCENTILE_WORDS(0) * sizeof(stp_word), "no padding");
_Static_assert(STP_PERCENTILE_SLOTS == 1 << SLOT_BITS, "a slot is chosen by bits");
_Static_assert(STP_CACHED_PAGE_BYTES == STP_PERCENTILE_SLOTS * sizeof(stp_u16), "short counts");

static struct ranks *ranks_of(const struct stp_aggregate *aggregate,
			      const struct stp_global *global)
{
	return (struct ranks *)&aggregate->buckets[stp_bucket_count(global)];
}

void stp_percentiles_clear(struct stp_aggregate *aggregate, const struct stp_global *global)
{
	__builtin_memset(ranks_of(aggregate, global), 0, sizeof(struct ranks));
}

static stp_u32 position_of(stp_s64 sample)
{
	stp_u64 size = sample < 0 ? 0 - (stp_u64)sample : (stp_u64)sample;
	stp_u32 shift = (stp_u32)(63 - SLOT_BITS - __builtin_clzll(size | STP_PERCENTILE_SLOTS));
	stp_u32 distance = (shift << SLOT_BITS) + (stp_u32)(size >> shift);

	return sample < 0 ? FIRST_POSITIVE - 1 - distance : FIRST_POSITIVE + distance;
}

static stp_s64 middle_of(stp_u32 position)
{
	_Bool is_negative = position < FIRST_POSITIVE;
	stp_u32 distance = is_negative ? FIRST_POSITIVE - 1 - position : position - FIRST_POSITIVE;
	stp_u32 shift = STP_LARGER(distance >> SLOT_BITS, 1U) - 1;
	stp_u64 size = ((stp_u64)(distance - (shift << SLOT_BITS)) << shift) + (1ULL << shift) / 2;

	return (stp_s64)(is_negative ? 0 - STP_SMALLER(size, 1ULL << 63) : size);
}

/* NULL, with an error, if there is no memory. */
static stp_s64 *add_page(struct stp_context *c, struct ranks *ranks,
			 const struct stp_global *global, stp_u32 index)
{
	stp_s64 *page = ranks->own_pages_used < stp_own_page_count(global)
				? ranks->own_pages[ranks->own_pages_used++]
				: stp_map_take_page(c, *(struct stp_map **)global->storage);

	if (page) {
		__builtin_memset(page, 0, sizeof(*ranks->own_pages));
		/* Pairs with stp_tally_for_percentiles(), which adds to the zeros. */
		__atomic_store_n(&ranks->pages[index], page, __ATOMIC_RELEASE);
	}
	return page;
}

/* Under its array's lock alone, since a BPF hit that gives up on a lock must hold no other. */
static stp_s64 *add_page_to_element(struct stp_context *c, struct ranks *ranks,
				    const struct stp_global *global, stp_u32 index)
{
	struct stp_map *map = *(struct stp_map **)global->storage;
	stp_s64 *page;

	stp_lock_briefly(&map->is_being_added_to);
	page = ranks->pages[index] ?: add_page(c, ranks, global, index);
	stp_unlock_briefly(&map->is_being_added_to);
	return page;
}

_Bool stp_count_for_percentiles(struct stp_context *c, struct stp_aggregate *aggregate,
				const struct stp_global *global, stp_s64 value)
{
	struct ranks *ranks = ranks_of(aggregate, global);
	stp_u32 position = position_of(value), index = position >> SLOT_BITS;
	stp_s64 *page = ranks->pages[index];

	if (!page)
		page = global->key_count ? add_page_to_element(c, ranks, global, index)
					 : add_page(c, ranks, global, index);
	if (page)
		page[position % STP_PERCENTILE_SLOTS]++;
	return page != STP_NULL;
}

_Bool stp_tally_for_percentiles(struct stp_context *c, void *value, const struct stp_global *global,
				stp_s64 sample)
{
	struct stp_element *element = stp_value_element(value);
	struct ranks *ranks = ranks_of(value, global);
	stp_u32 position = position_of(sample), index = position >> SLOT_BITS;
	stp_u32 slot = position % STP_PERCENTILE_SLOTS;
	/* Pairs with add_page(). */
	stp_s64 *page = __atomic_load_n(&ranks->pages[index], __ATOMIC_ACQUIRE);
	stp_u16 *counts;

	if (stp_unlikely(!page)) {
		page = add_page_to_element(c, ranks, global, index);
		if (!page)
			return 0;
	}
	counts = stp_cached_share(c, global, &global->page_cache,
				  element->number * CACHED_PAGES_APART + index, page);
	if (!counts)
		stp_add_atomically(&page[slot], 1);
	else if (!++counts[slot])
		stp_add_atomically(&page[slot], 1 << 16); /* The carry. */
	return 1;
}

stp_s64 stp_percentiles_merge(struct stp_aggregate *to, const struct stp_aggregate *from,
			      const struct stp_global *global)
{
	struct ranks *sums = ranks_of(to, global), *parts = ranks_of(from, global);

	for (stp_u32 index = 0; index < STP_PERCENTILE_PAGES; index++) {
		if (parts->pages[index] && !sums->pages[index])
			add_page(STP_NULL, sums, global, index);
		for (stp_u32 slot = 0; parts->pages[index] && slot < STP_PERCENTILE_SLOTS; slot++)
			sums->pages[index][slot] += parts->pages[index][slot];
	}
	return (stp_s64)STP_PERCENTILE_WORDS(parts->own_pages_used) * (stp_s64)sizeof(stp_word) / 4;
}

void stp_percentiles_give_back(struct stp_aggregate *aggregate, struct stp_map *map)
{
	struct ranks *ranks = ranks_of(aggregate, map->global);

	for (stp_u32 index = 0; index < STP_PERCENTILE_PAGES; index++) {
		if (ranks->pages[index] && ranks->pages[index] != ranks->own_pages[0])
			stp_map_give_back(&map->pages, STP_USUAL_CLASS, ranks->pages[index]);
	}
}

stp_s64 stp_percentile(struct stp_context *c, const struct stp_aggregate *aggregate,
		       const struct stp_global *global, stp_s64 millionths)
{
	const struct ranks *ranks = ranks_of(aggregate, global);
	stp_s64 count = aggregate->count;
	stp_s64 rank = count / STP_MILLION * millionths +
		       (count % STP_MILLION * millionths + STP_MILLION - 1) / STP_MILLION;

	if (rank <= 1 || rank == count)
		return rank <= 1 ? aggregate->min : aggregate->max;
	stp_owe_work(c, STP_PERCENTILE_PAGES);
	for (stp_u32 index = 0; index < STP_PERCENTILE_PAGES; index++) {
		if (!ranks->pages[index])
			continue;
		stp_owe_work(c, STP_COST_OF_FAR_CACHE_MISS + STP_PERCENTILE_SLOTS);
		for (stp_u32 slot = 0; slot < STP_PERCENTILE_SLOTS; slot++) {
			stp_s64 middle;

			rank -= ranks->pages[index][slot];
			if (rank > 0)
				continue;
			middle = STP_LARGER(middle_of(index << SLOT_BITS | slot), aggregate->min);
			return STP_SMALLER(middle, aggregate->max);
		}
	}
	return aggregate->max;
}
