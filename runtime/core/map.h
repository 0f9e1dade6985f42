/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of an array: a hash table whose elements are threaded in order of insertion.
 *
 * Elements and segments of buckets are cut from the array's blocks as they are first needed. The
 * first block has room for `capacity` elements with the longest keys. An array that grows takes
 * more blocks from the supply, and gives its elements only the room that their keys need.
 */
#ifndef STP_CORE_MAP_H
#define STP_CORE_MAP_H

#include "supply.h"

/* Class n has up to 2^n words of string keys. Nine of the longest strings fit in the last. */
#define STP_SIZE_CLASSES 22

/* An element as foreach sorts it. The position keeps equal ones in order of insertion. */
struct stp_ranked {
	union stp_value by;
	struct stp_element *element;
	stp_size position;
};

struct stp_map {
	struct stp_table table;
	struct stp_key_shape shape;
	const struct stp_global *global;
	stp_size fixed_bytes; /* Of an element, without its string keys. */
	stp_size most_string_words;
	stp_u32 most_elements;
	/* In a sorted array, a struct stp_ranked for each bucket follows a segment's buckets. */
	stp_u32 segment_buckets;
	stp_size segment_bytes;

	stp_u8 is_being_added_to;
	stp_u32 count; /* Never more than the number of buckets. */
	struct stp_element *oldest, *newest;
	struct stp_element *free[STP_SIZE_CLASSES];
	struct stp_block *first_block, *block;
	stp_size block_used;

	/* The length of the latest sort's result, and a number that tells it from earlier ones. */
	stp_size ranked_count;
	stp_u64 ordering;

	struct stp_element **segments[];
};

static inline _Bool stp_is_string_key(const struct stp_map *map, stp_u32 index)
{
	return (map->shape.string_keys >> index) & 1;
}

static inline union stp_value stp_element_key(const struct stp_map *map,
					      const struct stp_element *element, stp_u32 index)
{
	const stp_word *key = (const stp_word *)((const char *)element + map->table.key_offset);

	for (stp_u32 i = 0; i < index; i++)
		key += stp_is_string_key(map, i) ? stp_string_words((const void *)key) : 1;
	if (stp_is_string_key(map, index))
		return (union stp_value){ .string = (const void *)key };
	return (union stp_value){ .number = (stp_s64)*key };
}

static inline struct stp_ranked *stp_ranked_at(const struct stp_map *map, stp_size index)
{
	struct stp_element **segment = map->segments[index / STP_SEGMENT_BUCKETS];

	return (struct stp_ranked *)(segment + map->segment_buckets) + index % STP_SEGMENT_BUCKETS;
}

/* Counts a step that is not a statement, so that long work is charged, and yields if it may. */
static inline void stp_count_step(struct stp_context *c)
{
	if (stp_unlikely(++c->array_steps % STP_STEPS_PER_PAUSE == 0))
		stp_platform_pause(c, STP_NULL);
}

/* The first element, from `element` on, that is in the slice. NULL keys match all. */
static inline struct stp_element *stp_map_scan(struct stp_context *c, const struct stp_map *map,
					       struct stp_element *element,
					       const union stp_value *keys, stp_u32 wildcards)
{
	for (; element; element = element->newer) {
		stp_count_step(c);
		if (!keys || stp_has_keys(&map->table, element, keys, map->shape, wildcards))
			break;
	}
	return element;
}

#endif
