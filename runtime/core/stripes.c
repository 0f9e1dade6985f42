// SPDX-License-Identifier: GPL-2.0
/*
 * The table of stripes, and the elements that overflow it. abi/stripes.h has the rules. The brief
 * lock guards only the hash table's links: an element's value belongs to its stripe.
 */
#include "map.h"

#define FEWEST_STRIPES 4096
#define STRIPES_PER_CPU 64

_Static_assert(sizeof(struct stp_slot) == STP_SLOT_WORDS * sizeof(stp_word), "no padding");
_Static_assert(sizeof(struct stp_lock) == STP_LOCK_BYTES, "slots follow it");

struct stp_stripes stp_stripes;
static void *stripe_memory;

void stp_stripes_destroy(void)
{
	stp_platform_free(stripe_memory);
	stripe_memory = STP_NULL;
	stp_stripes = (struct stp_stripes){ 0 };
}

_Bool stp_stripes_provide_for(stp_size cpus)
{
	stp_size count = FEWEST_STRIPES, bytes;

	while (count < cpus * STRIPES_PER_CPU)
		count *= 2;
	if (!stp_script.stripe_bytes || count <= stp_stripes.mask + 1)
		return 1;
	stp_stripes_destroy();
	bytes = count * stp_script.stripe_bytes;
	stripe_memory = stp_platform_allocate(bytes + STP_CACHE_LINE_BYTES);
	if (!stripe_memory)
		return 0;
	stp_stripes.first = (char *)stripe_memory + -(stp_size)stripe_memory % STP_CACHE_LINE_BYTES;
	stp_stripes.mask = count - 1;
	__builtin_memset(stp_stripes.first, 0, bytes);
	return 1;
}

stp_size stp_count_in_slots(const struct stp_global *array)
{
	stp_size count = 0;

	for (stp_u64 thread = 0; array->slot_offset && thread <= stp_stripes.mask; thread++) {
		const struct stp_slot *slot =
			(void *)(stp_stripe_of((stp_s64)thread) + array->slot_offset);

		count += stp_slot_is_current(slot, array) && slot->is_present;
	}
	return count;
}

static struct stp_map *overflow_of(const struct stp_global *array)
{
	return *(struct stp_map **)array->storage;
}

static stp_u32 overflow_hash(const struct stp_map *map, const union stp_value *keys)
{
	return stp_hash_keys(&map->table, keys, (struct stp_key_shape){ map->shape.count, 0 });
}

static stp_u64 filter_bit(stp_u32 hash)
{
	return 1ULL << hash % 64;
}

/* What threads that have gone left behind must not send the living to the shared lock. */
static _Bool may_have_overflowed(const struct stp_global *array, const union stp_value *keys)
{
	const struct stp_slot *slot = stp_slot_for(array, keys);

	return slot->filter && stp_slot_is_current(slot, array) &&
	       (slot->filter & filter_bit(overflow_hash(overflow_of(array), keys)));
}

void *stp_find_overflowed(const struct stp_global *array, const union stp_value *keys)
{
	struct stp_map *map = overflow_of(array);
	void *value;

	if (!may_have_overflowed(array, keys))
		return STP_NULL;
	stp_lock_briefly(&map->is_being_added_to);
	value = stp_map_find(map, keys);
	stp_unlock_briefly(&map->is_being_added_to);
	return value;
}

/* The caller holds the brief lock. False if there is no such element. */
static _Bool withdraw(struct stp_map *map, struct stp_slot *slot, const union stp_value *keys,
		      stp_s64 *value)
{
	stp_s64 *found = stp_map_find(map, keys);

	if (!found)
		return 0;
	*value = *found;
	stp_map_remove(map, found);
	if (!--slot->overflowed)
		slot->filter = 0;
	return 1;
}

void stp_remove_overflowed(const struct stp_global *array, const union stp_value *keys)
{
	struct stp_map *map = overflow_of(array);
	stp_s64 unused;

	if (!may_have_overflowed(array, keys))
		return;
	stp_lock_briefly(&map->is_being_added_to);
	withdraw(map, stp_slot_for(array, keys), keys, &unused);
	stp_unlock_briefly(&map->is_being_added_to);
}

/* The caller holds the brief lock. */
static _Bool overflow(struct stp_context *c, struct stp_map *map, struct stp_slot *slot)
{
	const union stp_value *keys = (const union stp_value *)slot->keys;
	stp_u32 hash = overflow_hash(map, keys);
	stp_s64 *value = stp_map_add(c, map, keys, hash);

	if (!value)
		return 0;
	*value = slot->value;
	slot->overflowed++;
	slot->filter |= filter_bit(hash);
	return 1;
}

_Bool stp_take_slot(struct stp_context *c, const struct stp_global *array,
		    const union stp_value *keys)
{
	struct stp_map *map = overflow_of(array);
	struct stp_slot *slot = stp_slot_for(array, keys);
	_Bool is_present = 0, has_room;
	stp_s64 value = 0;

	if (!stp_slot_is_current(slot, array))
		*slot = (struct stp_slot){ .clearings = map->table.clearings };
	if (slot->is_present || may_have_overflowed(array, keys)) {
		stp_owe_work(c, 2 * (stp_s64)STP_COST_OF_FAR_CACHE_MISS);
		stp_lock_briefly(&map->is_being_added_to);
		/* An element that comes out leaves room, so a failure loses nothing. */
		is_present = withdraw(map, slot, keys, &value);
		has_room = !slot->is_present || overflow(c, map, slot);
		stp_unlock_briefly(&map->is_being_added_to);
		if (!has_room)
			return 0;
	}
	for (stp_u32 i = 0; i < array->key_count; i++)
		slot->keys[i] = keys[i].number;
	slot->is_present = is_present;
	slot->value = value;
	return 1;
}
