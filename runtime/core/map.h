/* SPDX-License-Identifier: GPL-2.0 */
/* The inside of an array: a hash table over a fixed pool, threaded in order of insertion. */
#ifndef STP_CORE_MAP_H
#define STP_CORE_MAP_H

#include "internal.h"

/* The value follows, and then the keys. */
struct stp_element {
	struct stp_element *chain; /* In its bucket, or among the free ones. */
	struct stp_element *older, *newer;
	stp_u64 hash;
};

/* An element as foreach sorts it. The position keeps equal ones in order of insertion. */
struct stp_ranked {
	union stp_value by;
	struct stp_element *element;
	stp_size position;
};

struct stp_map {
	const struct stp_global *global;
	stp_u32 key_count, string_keys;
	stp_u32 key_offsets[STP_MAX_KEYS];
	struct stp_element **buckets;
	int hash_shift;
	struct stp_element *oldest, *newest;

	/* Elements are cut from the pool as they are first needed, so unused memory stays cold. */
	char *unused, *pool_end;
	stp_size element_bytes;
	struct stp_element *free;

	/* The result of the latest sort, and a number that tells it from earlier ones. */
	struct stp_ranked *ranked;
	stp_size ranked_count;
	stp_u64 ordering;
};

static inline void *stp_element_value(struct stp_element *element)
{
	return element + 1;
}

static inline _Bool stp_is_string_key(const struct stp_map *map, stp_u32 index)
{
	return (map->string_keys >> index) & 1;
}

static inline union stp_value stp_element_key(const struct stp_map *map,
					      const struct stp_element *element, stp_u32 index)
{
	const void *key = (const char *)element + map->key_offsets[index];

	if (stp_is_string_key(map, index))
		return (union stp_value){ .string = key };
	return (union stp_value){ .number = *(const stp_s64 *)key };
}

/* The first element, from `element` on, that is in the slice. NULL keys match all. */
struct stp_element *stp_map_scan(const struct stp_map *map, struct stp_element *element,
				 const union stp_value *keys, stp_u32 wildcards);

#endif
