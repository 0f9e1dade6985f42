/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Arrays that frequent handlers index only by tid(). Thread IDs are spread over a table of stripes.
 * A stripe has a lock, which such a handler takes in place of the arrays' own, and for each array a
 * slot. The slot speaks for the keys that were last written there, even once they are deleted. The
 * stripe's other elements have overflowed into the array's hash table.
 *
 * Any other handler may use any keys. It runs alone, or gathers as for a tally.
 */
#ifndef STP_ABI_STRIPES_H
#define STP_ABI_STRIPES_H

#include "locks.h"
#include "lookup.h"

struct stp_slot {
	stp_u64 clearings; /* If the table's differs, the rest is from before a `delete`. */
	stp_u64 filter;	   /* Each element that has overflowed sets one bit. */
	stp_u32 overflowed;
	stp_u32 is_present;
	stp_s64 value;
	stp_s64 keys[];
};

/* Every hit reads this, so nothing that changes shares its cache line. */
struct stp_stripes {
	char *first;
	stp_u64 mask;
} __attribute__((aligned(STP_CACHE_LINE_BYTES)));

extern struct stp_stripes stp_stripes;

STP_INLINE char *stp_stripe_of(stp_s64 thread)
{
	/* Processors fetch neighbouring lines too. Any odd step still uses every stripe. */
	const stp_u64 step = 67;

	return stp_stripes.first +
	       ((stp_u64)thread * step & stp_stripes.mask) * stp_script.stripe_bytes;
}

/* Says which lock STP_OWN_STRIPE_LOCK stands for in this hit. */
STP_INLINE void stp_choose_stripe(struct stp_context *c, stp_s64 thread)
{
	stp_share_header(c)->stripe_lock = (struct stp_lock *)stp_stripe_of(thread);
}

STP_INLINE struct stp_slot *stp_slot_for(const struct stp_global *array,
					 const union stp_value *keys)
{
	return (struct stp_slot *)(stp_stripe_of(keys[array->thread_key].number) +
				   array->slot_offset);
}

STP_INLINE _Bool stp_slot_is_current(const struct stp_slot *slot, const struct stp_global *array)
{
	return slot->clearings == stp_table_of(*(struct stp_map **)array->storage)->clearings;
}

STP_INLINE _Bool stp_slot_speaks_for(const struct stp_slot *slot, const struct stp_global *array,
				     const union stp_value *keys)
{
	for (stp_u32 i = 0; i < array->key_count; i++) {
		if (slot->keys[i] != keys[i].number)
			return 0;
	}
	return stp_slot_is_current(slot, array);
}

/* These three are for keys that their slot does not speak for. */
void *stp_find_overflowed(const struct stp_global *array, const union stp_value *keys);
void stp_remove_overflowed(const struct stp_global *array, const union stp_value *keys);
/* Then it does. False, with an error, if there is no room for the element that it held. */
_Bool stp_take_slot(struct stp_context *c, const struct stp_global *array,
		    const union stp_value *keys);

/* As stp_map_find() and stp_map_insert(). The result is good until the next insertion. */

STP_INLINE void *stp_striped_find(const struct stp_global *array, const union stp_value *keys)
{
	struct stp_slot *slot = stp_slot_for(array, keys);

	if (!stp_slot_speaks_for(slot, array, keys))
		return stp_find_overflowed(array, keys);
	return slot->is_present ? &slot->value : STP_NULL;
}

STP_INLINE void *stp_striped_insert(struct stp_context *c, const struct stp_global *array,
				    const union stp_value *keys)
{
	struct stp_slot *slot = stp_slot_for(array, keys);

	if (stp_unlikely(!stp_slot_speaks_for(slot, array, keys)) && !stp_take_slot(c, array, keys))
		return STP_NULL;
	if (!slot->is_present)
		slot->value = 0;
	slot->is_present = 1;
	return &slot->value;
}

STP_INLINE void stp_striped_remove(const struct stp_global *array, const union stp_value *keys)
{
	struct stp_slot *slot = stp_slot_for(array, keys);

	if (stp_slot_speaks_for(slot, array, keys))
		slot->is_present = 0;
	else
		stp_remove_overflowed(array, keys);
}

#endif
