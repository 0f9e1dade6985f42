/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of an array: a hash table whose elements are threaded in order of insertion.
 *
 * Elements, string values and segments of buckets are cut from the array's blocks as they are first
 * needed. The first block has room for `capacity` elements with strings of the usual length. An
 * array that grows takes more blocks from the supply, and gives strings only the room that they
 * need. Any other takes blocks only for longer strings, which keeps its first one for the rest.
 */
#ifndef STP_CORE_MAP_H
#define STP_CORE_MAP_H

#include "supply.h"

#define STP_FIRST_BUCKETS 64U
/* Class n has up to 2^n words of strings. Nine of the longest strings fit in the last. */
#define STP_SIZE_CLASSES 22
/* But this one has what the first block allows each element. */
#define STP_USUAL_CLASS 0

/* Pieces of one kind: elements, whose keys differ in length, string values, or percentiles. */
struct stp_pieces {
	stp_size fixed_bytes, usual_words, most_words;
	void *free[STP_SIZE_CLASSES]; /* Each starts with a pointer to the next. */
};

/* Where pieces are being cut from a chain of blocks. */
struct stp_cutter {
	struct stp_block *first, *block;
	stp_size used;
};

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
	stp_u32 most_elements;
	/* In a sorted array, a struct stp_ranked for each bucket follows a segment's buckets. */
	stp_u32 segment_buckets;
	stp_size segment_bytes;

	/* Every lookup reads the table, and should not lose its cache line to each insertion. */
	char gap[STP_CACHE_LINE_BYTES / 2];
	stp_u8 is_being_added_to;
	stp_u8 next_number;
	stp_u32 count; /* Never more than the number of buckets. */
	struct stp_element *oldest, *newest;
	/* Where stp_walk_next() has got to, and where it ends. NULL is before the oldest. */
	struct stp_element *walked, *end_of_walk;
	struct stp_pieces elements, strings, pages;
	struct stp_cutter room, spill;

	/* The length of the latest sort's result, and a number that tells it from earlier ones. */
	stp_size ranked_count;
	stp_u64 ordering;

	struct stp_element **segments[];
};

/* map_memory.c */
/* It is to be cleared before its first use. NULL if there is no memory. */
struct stp_map *stp_map_allocate(const struct stp_global *global);
/* Forgets every piece. The blocks stay, to be cut up afresh. */
void stp_map_reuse_blocks(struct stp_map *map);
/* These two give NULL if there is no memory. */
void *stp_map_cut(struct stp_context *c, struct stp_cutter *cutter, stp_size bytes);
void *stp_map_take_piece(struct stp_context *c, struct stp_map *map, struct stp_pieces *kind,
			 stp_u8 size_class);
/* Counters for an element's percentiles, under the map's lock. NULL, with an error, for none. */
void *stp_map_take_page(struct stp_context *c, struct stp_map *map);
void stp_map_give_back(struct stp_pieces *kind, stp_u8 size_class, void *piece);
stp_u8 stp_map_class_for(const struct stp_map *map, const struct stp_pieces *kind, stp_size words);
/* Raises the error for an element or a string that found no room. */
STP_COLD void stp_map_fail_full(struct stp_context *c, const struct stp_map *map,
				_Bool is_for_string);

static inline stp_size stp_piece_bytes(const struct stp_pieces *kind, stp_u8 size_class)
{
	stp_size words = size_class == STP_USUAL_CLASS
				 ? kind->usual_words
				 : STP_SMALLER((stp_size)1 << size_class, kind->most_words);

	return kind->fixed_bytes + words * sizeof(stp_word);
}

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

/* Of an element that may be anywhere in memory. A larger array outgrows more of the caches. */
static inline stp_s64 stp_cost_of_reaching(const struct stp_map *map)
{
	const stp_u32 cached_near = 1 << 13, cached_far = 1 << 18;

	if (map->count <= cached_near)
		return STP_COST_OF_ELEMENT;
	return map->count <= cached_far ? STP_COST_OF_NEAR_CACHE_MISS : STP_COST_OF_FAR_CACHE_MISS;
}

/*
 * The first element, from `element` on, that is in the slice. NULL keys match all. NULL at the end,
 * and if the budget is spent.
 */
struct stp_element *stp_map_scan(struct stp_context *c, const struct stp_map *map,
				 struct stp_element *element, const union stp_value *keys,
				 stp_u32 wildcards);

#endif
