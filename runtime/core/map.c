// SPDX-License-Identifier: GPL-2.0
#include "map.h"

/* Takes the same short time for any array. */
stp_s64 stp_map_size(const struct stp_map *map)
{
	return map->count;
}

void stp_map_clear(struct stp_map *map)
{
	map->table.clearings++;
	map->count = 0;
	map->oldest = map->newest = STP_NULL;
	map->walked = map->end_of_walk = STP_NULL;
	stp_map_reuse_blocks(map);
	map->segments[0] = stp_map_cut(STP_NULL, &map->room, map->segment_bytes);
	__builtin_memset(map->segments[0], 0, STP_FIRST_BUCKETS * sizeof(struct stp_element *));
	map->table.bucket_count = STP_FIRST_BUCKETS;
	map->table.mask = STP_FIRST_BUCKETS - 1;
}

/* Adding */

/*
 * The chains keep their order, so a lookup that is following one cannot be led in a circle. The
 * links' releases pair with stp_look_up(), and the last two with stp_bucket_of().
 */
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
	__atomic_store_n(ends[0], STP_NULL, __ATOMIC_RELAXED);
	__atomic_store_n(ends[1], STP_NULL, __ATOMIC_RELAXED);
	__atomic_store_n(&table->mask, mask, __ATOMIC_RELEASE);
	__atomic_store_n(&table->bucket_count, index + 1, __ATOMIC_RELEASE);
}

static _Bool add_bucket(struct stp_context *c, struct stp_map *map)
{
	stp_u32 index = map->table.bucket_count;

	if (index % STP_SEGMENT_BUCKETS == 0) {
		void *segment = stp_map_cut(c, &map->room, map->segment_bytes);

		if (!segment)
			return 0;
		map->segments[index / STP_SEGMENT_BUCKETS] = segment;
	}
	split_bucket(&map->table);
	return 1;
}

static stp_u8 size_class_of(const struct stp_map *map, const union stp_value *keys)
{
	stp_size words = 0;

	for (stp_u32 i = 0; i < map->shape.count; i++)
		words += stp_is_string_key(map, i) ? stp_string_words(keys[i].string) : 0;
	return stp_map_class_for(map, &map->elements, words);
}

static struct stp_element *take_element(struct stp_context *c, struct stp_map *map,
					stp_u8 size_class)
{
	if (map->count == map->most_elements) {
		if (!map->global->wraps)
			return STP_NULL;
		stp_map_remove(map, stp_element_value(map->oldest));
	}
	if (map->count == map->table.bucket_count && !add_bucket(c, map))
		return STP_NULL;
	return stp_map_take_piece(c, map, &map->elements, size_class);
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
		*(stp_word *)stp_element_value(element) = 0; /* Also no string. */
}

void *stp_map_add(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		  stp_u32 hash)
{
	stp_u8 size_class = size_class_of(map, keys);
	struct stp_element *element = take_element(c, map, size_class);
	struct stp_element **bucket = stp_bucket_of(&map->table, hash);

	if (!element) {
		stp_map_fail_full(c, map, 0);
		return STP_NULL;
	}
	*element = (struct stp_element){ .chain = *bucket,
					 .older = map->newest,
					 .hash = hash,
					 .size_class = size_class,
					 .number = map->next_number++ };
	fill_in(map, element, keys);
	/* Pairs with stp_look_up(), which then finds the keys and an empty value. */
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

/* String values */

/* Gives the element `head` and then `tail`. Either may be its own string. */
static const struct stp_string *store_string(struct stp_context *c, struct stp_map *map,
					     void *value, const struct stp_string *head,
					     const struct stp_string *tail)
{
	struct stp_element *element = stp_value_element(value);
	struct stp_string *old = *(struct stp_string **)value, *string = old;
	stp_size length =
		STP_SMALLER((stp_size)head->length + (tail ? tail->length : 0), stp_string_limit());
	stp_u8 size_class = stp_map_class_for(map, &map->strings, STP_STRING_WORDS(length));

	if (!old ||
	    STP_STRING_BYTES(length) > stp_piece_bytes(&map->strings, element->string_class))
		string = stp_map_take_piece(c, map, &map->strings, size_class);
	if (!string) {
		stp_map_fail_full(c, map, 1);
		if (!old)
			stp_map_remove(map, value);
		return STP_NULL;
	}
	stp_string_copy(string, head);
	if (tail)
		stp_string_append(string, tail);
	if (string == old)
		return string;
	if (old)
		stp_map_give_back(&map->strings, element->string_class, old);
	element->string_class = size_class;
	return *(struct stp_string **)value = string;
}

const struct stp_string *stp_map_set_string(struct stp_context *c, struct stp_map *map, void *value,
					    const struct stp_string *string)
{
	return store_string(c, map, value, string, STP_NULL);
}

const struct stp_string *stp_map_append_string(struct stp_context *c, struct stp_map *map,
					       void *value, const struct stp_string *tail)
{
	return store_string(c, map, value, stp_element_string(value), tail);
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
	if (map->walked == element)
		map->walked = element->older;
	if (map->end_of_walk == element)
		map->end_of_walk = element->older;
	*(element->older ? &element->older->newer : &map->oldest) = element->newer;
	*(element->newer ? &element->newer->older : &map->newest) = element->older;
	if (map->global->kind == STP_STRING && *(void **)value)
		stp_map_give_back(&map->strings, element->string_class, *(void **)value);
	if (map->global->tracks_percentiles)
		stp_percentiles_give_back(value, map);
	stp_map_give_back(&map->elements, element->size_class, element);
	map->count--;
}

/* Slices */

/* Elements that were added in a row lie in a row, and the processor fetches those ahead. */
static stp_s64 cost_of_step(const struct stp_map *map, const struct stp_element *element)
{
	const stp_size bytes_per_unit = 24;
	stp_size distance = (stp_size)element->newer - (stp_size)element;

	return (stp_s64)STP_SMALLER(STP_COST_OF_ELEMENT + distance / bytes_per_unit,
				    (stp_size)stp_cost_of_reaching(map));
}

static stp_s64 cost_of_matching(const struct stp_map *map, const union stp_value *keys,
				stp_u32 wildcards)
{
	stp_size cost = 0;

	for (stp_u32 i = 0; keys && i < map->shape.count; i++) {
		_Bool is_compared = !((wildcards >> i) & 1);

		if (is_compared && stp_is_string_key(map, i))
			cost += 2 * stp_string_words(keys[i].string);
		cost++;
	}
	return (stp_s64)cost;
}

struct stp_element *stp_map_scan(struct stp_context *c, const struct stp_map *map,
				 struct stp_element *element, const union stp_value *keys,
				 stp_u32 wildcards)
{
	stp_s64 matching = cost_of_matching(map, keys, wildcards);

	for (; element; element = element->newer) {
		if (!stp_spend_work(c, cost_of_step(map, element) + matching))
			return STP_NULL;
		if (!keys || stp_has_keys(&map->table, element, keys, map->shape, wildcards))
			break;
	}
	return element;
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

		/* Its bucket, and those before it there, may be anywhere. */
		stp_owe_work(c, 2 * stp_cost_of_reaching(map));
		if (map->global->tracks_percentiles)
			stp_owe_work(c, STP_COST_OF_FREEING_PERCENTILES);
		stp_map_remove(map, stp_element_value(element));
		element = stp_map_scan(c, map, rest, keys, wildcards);
	}
}

stp_size stp_map_count(const struct stp_map *map)
{
	return map->count;
}

struct stp_map *stp_map_create(const struct stp_global *global)
{
	struct stp_map *map = stp_map_allocate(global);

	if (map)
		stp_map_clear(map);
	return map;
}
