// SPDX-License-Identifier: GPL-2.0
#include "map.h"

#define FIRST_BUCKETS 64U
#define MOST_ELEMENTS (1U << 31)

/* Memory */

static stp_size value_bytes(const struct stp_global *global)
{
	if (global->kind == STP_AGGREGATE)
		return stp_aggregate_bytes(global);
	return global->kind == STP_STRING ? stp_string_bytes() : sizeof(stp_s64);
}

static stp_size element_bytes(const struct stp_map *map, stp_u8 size_class)
{
	return map->fixed_bytes +
	       STP_SMALLER((stp_size)1 << size_class, map->most_string_words) * sizeof(stp_word);
}

static stp_size segments_for(stp_size elements)
{
	return (elements + STP_SEGMENT_BUCKETS - 1) / STP_SEGMENT_BUCKETS;
}

static void measure(struct stp_map *map, const struct stp_global *global)
{
	stp_size bucket_bytes =
		sizeof(struct stp_element *) + (global->is_sorted ? sizeof(struct stp_ranked) : 0);
	stp_size grown = 0;

	map->global = global;
	map->shape = (struct stp_key_shape){ global->key_count, global->string_keys };
	map->table.key_offset = sizeof(struct stp_element) + value_bytes(global);
	map->fixed_bytes = map->table.key_offset;
	for (stp_u32 i = 0; i < global->key_count; i++) {
		if (stp_is_string_key(map, i))
			map->most_string_words += STP_STRING_WORDS(stp_string_limit());
		else
			map->fixed_bytes += sizeof(stp_s64);
	}
	map->segment_buckets = STP_SEGMENT_BUCKETS;
	if (global->grows) {
		stp_size first_bytes = global->capacity * element_bytes(map, STP_SIZE_CLASSES - 1);

		grown = (first_bytes + stp_supply_budget()) / map->fixed_bytes;
	} else if (global->capacity < STP_SEGMENT_BUCKETS) {
		map->segment_buckets = STP_LARGER(global->capacity, FIRST_BUCKETS);
	}
	map->segment_bytes = map->segment_buckets * bucket_bytes;
	map->most_elements =
		(stp_u32)STP_SMALLER(STP_LARGER(grown, global->capacity), MOST_ELEMENTS);
}

struct stp_map *stp_map_create(const struct stp_global *global)
{
	struct stp_map measured = { 0 }, *map;
	stp_size largest_element;

	measure(&measured, global);
	largest_element = element_bytes(&measured, STP_SIZE_CLASSES - 1);
	map = stp_platform_allocate(sizeof(*map) +
				    segments_for(measured.most_elements) * sizeof(*map->segments));
	if (!map)
		return STP_NULL;
	*map = measured;
	map->first_block = stp_block_create(global->capacity * largest_element +
					    segments_for(global->capacity) * map->segment_bytes);
	if (!map->first_block) {
		stp_platform_free(map);
		return STP_NULL;
	}
	map->table.seed = stp_mix(stp_platform_monotonic_ns(), stp_platform_realtime_ns() << 20);
	map->table.segments = map->segments;
	stp_map_clear(map);
	if (global->grows)
		stp_supply_expect(largest_element, map->segment_bytes);
	return map;
}

void stp_map_destroy(struct stp_map *map)
{
	if (!map)
		return;
	stp_blocks_destroy(map->first_block);
	stp_platform_free(map);
}

static void *cut(struct stp_map *map, stp_size bytes)
{
	map->block_used += bytes;
	return (char *)(map->block + 1) + map->block_used - bytes;
}

static _Bool make_room(struct stp_context *c, struct stp_map *map, stp_size bytes)
{
	if (stp_likely(map->block_used + bytes <= map->block->bytes))
		return 1;
	if (!map->block->next)
		__atomic_store_n(&map->block->next, stp_supply_take(c), __ATOMIC_RELAXED);
	if (!map->block->next)
		return 0;
	map->block = map->block->next;
	map->block_used = 0;
	return 1;
}

/* Takes the same short time for any array. The blocks stay, to be cut up afresh. */
void stp_map_clear(struct stp_map *map)
{
	map->count = 0;
	map->oldest = map->newest = STP_NULL;
	__builtin_memset(map->free, 0, sizeof(map->free));
	map->block = map->first_block;
	map->block_used = 0;
	map->segments[0] = cut(map, map->segment_bytes);
	__builtin_memset(map->segments[0], 0, FIRST_BUCKETS * sizeof(struct stp_element *));
	map->table.bucket_count = FIRST_BUCKETS;
	map->table.mask = FIRST_BUCKETS - 1;
}

/* Adding */

/* The chains keep their order, so a lookup that is following one cannot be led in a circle. */
static void split_bucket(struct stp_table *table)
{
	stp_u32 index = table->bucket_count;
	stp_u32 mask = index > table->mask ? 2 * table->mask + 1 : table->mask;
	struct stp_element **ends[] = { stp_bucket_at(table, index & mask >> 1),
					stp_bucket_at(table, index) };

	for (struct stp_element *element = *ends[0]; element; element = element->chain) {
		struct stp_element ***end = &ends[(element->hash & mask) == index];

		__atomic_store_n(*end, element, __ATOMIC_RELEASE);
		*end = &element->chain;
	}
	__atomic_store_n(ends[0], STP_NULL, __ATOMIC_RELEASE);
	__atomic_store_n(ends[1], STP_NULL, __ATOMIC_RELEASE);
	__atomic_store_n(&table->mask, mask, __ATOMIC_RELEASE);
	__atomic_store_n(&table->bucket_count, index + 1, __ATOMIC_RELEASE);
}

static _Bool add_bucket(struct stp_context *c, struct stp_map *map)
{
	stp_u32 index = map->table.bucket_count;

	if (index % STP_SEGMENT_BUCKETS == 0) {
		if (!make_room(c, map, map->segment_bytes))
			return 0;
		map->segments[index / STP_SEGMENT_BUCKETS] = cut(map, map->segment_bytes);
	}
	split_bucket(&map->table);
	return 1;
}

static stp_u8 size_class_of(const struct stp_map *map, const union stp_value *keys)
{
	stp_size words = 0;

	if (!map->global->grows || !map->shape.string_keys)
		return STP_SIZE_CLASSES - 1;
	for (stp_u32 i = 0; i < map->shape.count; i++)
		words += stp_is_string_key(map, i) ? stp_string_words(keys[i].string) : 0;
	return words > 2 ? (stp_u8)(64 - __builtin_clzll(words - 1)) : 1;
}

static struct stp_element *take_element(struct stp_context *c, struct stp_map *map,
					stp_u8 size_class)
{
	struct stp_element *element;

	if (map->count == map->most_elements) {
		if (!map->global->wraps)
			return STP_NULL;
		stp_map_remove(map, stp_element_value(map->oldest));
	}
	if (map->count == map->table.bucket_count && !add_bucket(c, map))
		return STP_NULL;
	element = map->free[size_class];
	if (element)
		map->free[size_class] = element->chain;
	else if (make_room(c, map, element_bytes(map, size_class)))
		element = cut(map, element_bytes(map, size_class));
	return element;
}

static STP_COLD void fail_to_grow(struct stp_context *c, const struct stp_map *map)
{
	const char *name = map->global->name;

	if (map->count == map->most_elements || stp_supply_shortage() == STP_BUDGET_IS_SPENT)
		stp_fail(c, "Array overflow: '%s' has %u elements, and the budget of %zu kB is %s",
			 name, map->count, stp_supply_budget() / 1024,
			 "spent (raise that with -DSTP_MAXMEMORY=KB, or add % to drop the oldest)");
	else if (stp_supply_shortage() == STP_SYSTEM_HAS_NO_MEMORY)
		stp_fail(c, "Array overflow: '%s' has %u elements, and %s", name, map->count,
			 "the system can spare no more memory (add % to drop the oldest)");
	else
		stp_fail(c, "Array overflow: '%s' has %u elements, and %s (%s %s[N])", name,
			 map->count, "grew faster than memory could be made ready",
			 "give it room beforehand with global", name);
}

static STP_COLD void fail_full(struct stp_context *c, const struct stp_map *map)
{
	const struct stp_global *global = map->global;

	if (global->grows)
		fail_to_grow(c, map);
	else if (global->capacity_is_declared)
		stp_fail(c, "Array overflow: '%s' is declared with room for %u elements (%s)",
			 global->name, global->capacity,
			 "declare more, or add % to drop the oldest");
	else
		stp_fail(c,
			 "Array overflow: '%s' has room for %u elements (raise that with %s%s[N])",
			 global->name, global->capacity, "-DMAXMAPENTRIES=N or global ",
			 global->name);
}

static void fill_in(const struct stp_map *map, struct stp_element *element,
		    const union stp_value *keys)
{
	stp_word *key = (stp_word *)((char *)element + map->table.key_offset);

	for (stp_u32 i = 0; i < map->shape.count; i++) {
		if (stp_is_string_key(map, i)) {
			stp_string_copy((struct stp_string *)key, keys[i].string);
			key += stp_string_words(keys[i].string);
		} else {
			*key++ = (stp_u64)keys[i].number;
		}
	}
	if (map->global->kind == STP_AGGREGATE)
		stp_aggregate_clear(stp_element_value(element), map->global);
	else
		*(stp_word *)stp_element_value(element) = 0; /* Also the empty string. */
}

void *stp_map_add(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		  stp_u32 hash)
{
	stp_u8 size_class = size_class_of(map, keys);
	struct stp_element *element = take_element(c, map, size_class);
	struct stp_element **bucket = stp_bucket_of(&map->table, hash);

	if (!element) {
		fail_full(c, map);
		return STP_NULL;
	}
	*element = (struct stp_element){ *bucket, map->newest, STP_NULL, hash, size_class, 0 };
	fill_in(map, element, keys);
	__atomic_store_n(bucket, element, __ATOMIC_RELEASE);
	*(map->newest ? &map->newest->newer : &map->oldest) = element;
	map->newest = element;
	map->count++;
	return stp_element_value(element);
}

void *stp_map_add_together(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
			   stp_u32 hash)
{
	void *value;

	stp_lock_briefly(&map->is_being_added_to);
	value = stp_look_up(&map->table, keys, map->shape, hash);
	if (!value)
		value = stp_map_add(c, map, keys, hash);
	stp_unlock_briefly(&map->is_being_added_to);
	return value;
}

/* Finding and removing, for keys of any shape */

void *stp_map_find(const struct stp_map *map, const union stp_value *keys)
{
	return stp_look_up(&map->table, keys, map->shape,
			   stp_hash_keys(&map->table, keys, map->shape));
}

void *stp_map_insert(struct stp_context *c, struct stp_map *map, const union stp_value *keys)
{
	void *value = stp_map_find(map, keys);

	return value ? value
		     : stp_map_add(c, map, keys, stp_hash_keys(&map->table, keys, map->shape));
}

void stp_map_remove(struct stp_map *map, void *value)
{
	struct stp_element *element, **link;

	if (!value)
		return;
	element = stp_value_element(value);
	link = stp_bucket_of(&map->table, element->hash);
	while (*link != element)
		link = &(*link)->chain;
	*link = element->chain;
	*(element->older ? &element->older->newer : &map->oldest) = element->newer;
	*(element->newer ? &element->newer->older : &map->newest) = element->older;
	element->chain = map->free[element->size_class];
	map->free[element->size_class] = element;
	map->count--;
}

_Bool stp_slice_exists(struct stp_context *c, const struct stp_map *map,
		       const union stp_value *keys, stp_u32 wildcards)
{
	return stp_map_scan(c, map, map->oldest, keys, wildcards) != STP_NULL;
}

void stp_slice_erase(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		     stp_u32 wildcards)
{
	struct stp_element *element = stp_map_scan(c, map, map->oldest, keys, wildcards);

	while (element) {
		struct stp_element *rest = element->newer;

		stp_map_remove(map, stp_element_value(element));
		element = stp_map_scan(c, map, rest, keys, wildcards);
	}
}

stp_size stp_map_count(const struct stp_map *map)
{
	return map->count;
}
