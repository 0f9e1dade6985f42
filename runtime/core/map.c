// SPDX-License-Identifier: GPL-2.0
#include "map.h"

/* 2^64 over the golden ratio. The top bits of a product with it depend on every bit of the input.
 */
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15ULL

/* Keys come from traced programs, which should not be able to choose ones that collide. */
static stp_u64 hash_seed;

static stp_size value_bytes(const struct stp_global *global)
{
	if (global->kind == STP_AGGREGATE)
		return stp_aggregate_bytes(global);
	return global->kind == STP_STRING ? stp_string_bytes() : sizeof(stp_s64);
}

struct stp_map *stp_map_create(const struct stp_global *global)
{
	struct stp_map shape = { global, global->key_count, global->string_keys, .hash_shift = 63 };
	stp_size bucket_bytes = 2 * sizeof(struct stp_element *);
	stp_size ranked_bytes =
		global->is_sorted ? global->capacity * sizeof(struct stp_ranked) : 0;
	struct stp_map *map;

	if (!hash_seed)
		hash_seed = stp_platform_monotonic_ns() * HASH_MULTIPLIER;
	for (stp_size buckets = 2; buckets < global->capacity; buckets *= 2) {
		bucket_bytes *= 2;
		shape.hash_shift--;
	}
	shape.element_bytes = sizeof(struct stp_element) + value_bytes(global);
	for (stp_u32 i = 0; i < global->key_count; i++) {
		shape.key_offsets[i] = (stp_u32)shape.element_bytes;
		shape.element_bytes +=
			stp_is_string_key(&shape, i) ? stp_string_bytes() : sizeof(stp_s64);
	}

	map = stp_platform_allocate(sizeof(*map) + bucket_bytes + ranked_bytes +
				    global->capacity * shape.element_bytes);
	if (!map)
		return STP_NULL;
	*map = shape;
	map->buckets = (struct stp_element **)(map + 1);
	__builtin_memset(map->buckets, 0, bucket_bytes);
	map->ranked = (struct stp_ranked *)((char *)map->buckets + bucket_bytes);
	map->unused = (char *)map->ranked + ranked_bytes;
	map->pool_end = map->unused + global->capacity * shape.element_bytes;
	return map;
}

void stp_map_destroy(struct stp_map *map)
{
	stp_platform_free(map);
}

static inline stp_u64 mix(stp_u64 hash, stp_u64 word)
{
	return ((hash << 32 | hash >> 32) ^ word) * HASH_MULTIPLIER;
}

static inline stp_u64 hash_keys(const struct stp_map *map, const union stp_value *keys)
{
	stp_u64 hash = hash_seed;

	for (stp_u32 i = 0; i < map->key_count; i++) {
		if (stp_is_string_key(map, i)) {
			stp_size words = stp_string_words(keys[i].string);

			for (stp_size word = 0; word < words; word++)
				hash = mix(hash, ((const stp_word *)keys[i].string)[word]);
		} else {
			hash = mix(hash, (stp_u64)keys[i].number);
		}
	}
	return mix(hash, 0);
}

static inline _Bool has_keys(const struct stp_map *map, const struct stp_element *element,
			     const union stp_value *keys, stp_u32 wildcards)
{
	for (stp_u32 i = 0; i < map->key_count; i++) {
		union stp_value key = stp_element_key(map, element, i);

		if ((wildcards >> i) & 1)
			continue;
		if (stp_is_string_key(map, i) ? !stp_string_equal(key.string, keys[i].string)
					      : key.number != keys[i].number)
			return 0;
	}
	return 1;
}

static inline struct stp_element **bucket_of(const struct stp_map *map, stp_u64 hash)
{
	return &map->buckets[hash >> map->hash_shift];
}

static inline struct stp_element *look_up(const struct stp_map *map, const union stp_value *keys,
					  stp_u64 hash)
{
	struct stp_element *element = *bucket_of(map, hash);

	while (element && (element->hash != hash || !has_keys(map, element, keys, 0)))
		element = element->chain;
	return element;
}

void *stp_map_find(const struct stp_map *map, const union stp_value *keys)
{
	struct stp_element *element = look_up(map, keys, hash_keys(map, keys));

	return element ? stp_element_value(element) : STP_NULL;
}

static void remove_element(struct stp_map *map, struct stp_element *element)
{
	struct stp_element **link = bucket_of(map, element->hash);

	while (*link != element)
		link = &(*link)->chain;
	*link = element->chain;
	*(element->older ? &element->older->newer : &map->oldest) = element->newer;
	*(element->newer ? &element->newer->older : &map->newest) = element->older;
	element->chain = map->free;
	map->free = element;
}

static struct stp_element *take_element(struct stp_map *map)
{
	struct stp_element *element;

	if (!map->free && map->unused < map->pool_end) {
		element = (struct stp_element *)map->unused;
		map->unused += map->element_bytes;
		return element;
	}
	if (!map->free && map->global->wraps)
		remove_element(map, map->oldest);
	element = map->free;
	if (element)
		map->free = element->chain;
	return element;
}

static STP_COLD void fail_full(struct stp_context *c, const struct stp_global *global)
{
	if (global->capacity_is_declared)
		stp_fail(c, "Array overflow: '%s' is declared with room for %u elements (%s)",
			 global->name, global->capacity,
			 "declare more, or add % to drop the oldest");
	else
		stp_fail(c,
			 "Array overflow: '%s' has room for %u elements (raise that with %s%s[N])",
			 global->name, global->capacity, "-DMAXMAPENTRIES=N or global ",
			 global->name);
}

static __attribute__((__noinline__)) void *add_element(struct stp_context *c, struct stp_map *map,
						       const union stp_value *keys, stp_u64 hash)
{
	struct stp_element *element = take_element(map);
	struct stp_element **bucket = bucket_of(map, hash);

	if (!element) {
		fail_full(c, map->global);
		return STP_NULL;
	}
	*element = (struct stp_element){ *bucket, map->newest, STP_NULL, hash };
	*bucket = element;
	*(map->newest ? &map->newest->newer : &map->oldest) = element;
	map->newest = element;

	for (stp_u32 i = 0; i < map->key_count; i++) {
		void *key = (char *)element + map->key_offsets[i];

		if (stp_is_string_key(map, i))
			stp_string_copy(key, keys[i].string);
		else
			*(stp_s64 *)key = keys[i].number;
	}
	if (map->global->kind == STP_AGGREGATE)
		stp_aggregate_clear(stp_element_value(element), map->global);
	else
		*(stp_word *)stp_element_value(element) = 0; /* Also the empty string. */
	return stp_element_value(element);
}

void *stp_map_insert(struct stp_context *c, struct stp_map *map, const union stp_value *keys)
{
	stp_u64 hash = hash_keys(map, keys);
	struct stp_element *element = look_up(map, keys, hash);

	return element ? stp_element_value(element) : add_element(c, map, keys, hash);
}

struct stp_element *stp_map_scan(const struct stp_map *map, struct stp_element *element,
				 const union stp_value *keys, stp_u32 wildcards)
{
	while (element && keys && !has_keys(map, element, keys, wildcards))
		element = element->newer;
	return element;
}

static struct stp_element *first_in_slice(const struct stp_map *map, const union stp_value *keys,
					  stp_u32 wildcards)
{
	if (wildcards)
		return stp_map_scan(map, map->oldest, keys, wildcards);
	return look_up(map, keys, hash_keys(map, keys));
}

_Bool stp_map_contains(const struct stp_map *map, const union stp_value *keys, stp_u32 wildcards)
{
	return first_in_slice(map, keys, wildcards) != STP_NULL;
}

void stp_map_erase(struct stp_map *map, const union stp_value *keys, stp_u32 wildcards)
{
	struct stp_element *element = first_in_slice(map, keys, wildcards);

	while (element) {
		struct stp_element *rest = wildcards ? element->newer : STP_NULL;

		remove_element(map, element);
		element = stp_map_scan(map, rest, keys, wildcards);
	}
}

void stp_map_clear(struct stp_map *map)
{
	while (map->newest)
		remove_element(map, map->newest);
}
