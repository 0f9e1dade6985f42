/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding an element of an array. It is inline so that generated C, which knows the types of the
 * keys, gets a version for them alone.
 */
#ifndef STP_ABI_LOOKUP_H
#define STP_ABI_LOOKUP_H

#include "containers.h"

#define STP_SEGMENT_BUCKETS 2048U

/* The value follows, and then the keys, each in as many words as it needs. */
struct stp_element {
	struct stp_element *chain; /* In its bucket, or among the free ones. */
	struct stp_element *older, *newer;
	stp_u32 hash;
	stp_u8 size_class;
	stp_u8 is_busy;	     /* A CPU is adding a sample. */
	stp_u8 string_class; /* Of the piece that holds a string value. */
	stp_u8 number;	     /* Elements take these in turn, so few keys never meet in a cache. */
};

/*
 * The start of a struct stp_map. It grows by linear hashing, a bucket at a time, so no insertion
 * takes long. A lookup may run during an insertion, and then at worst misses its element.
 */
struct stp_table {
	stp_u32 mask; /* The least 2^n - 1 that covers every bucket. */
	stp_u32 bucket_count;
	stp_u64 seed; /* Keys come from traced programs, which must not be able to aim them. */
	stp_size key_offset;
	struct stp_element ***segments;
	stp_u64 clearings; /* How often the whole array has been deleted. */
};

/* `string_keys` has a bit for each key that is a string. */
struct stp_key_shape {
	stp_u32 count, string_keys;
};

STP_INLINE const struct stp_table *stp_table_of(const struct stp_map *map)
{
	return (const struct stp_table *)map;
}

STP_INLINE void *stp_element_value(struct stp_element *element)
{
	return element + 1;
}

STP_INLINE struct stp_element *stp_value_element(void *value)
{
	return (struct stp_element *)value - 1;
}

STP_INLINE stp_u64 stp_mix(stp_u64 hash, stp_u64 word)
{
	/* 2^64 over the golden ratio. Folding makes every bit depend on every bit of the input. */
	unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15ULL;

	return (stp_u64)product ^ (stp_u64)(product >> 64);
}

STP_INLINE stp_u32 stp_hash_keys(const struct stp_table *table, const union stp_value *keys,
				 struct stp_key_shape shape)
{
	stp_u64 hash = table->seed;

#pragma GCC unroll 4
	for (stp_u32 i = 0; i < shape.count; i++) {
		if ((shape.string_keys >> i) & 1) {
			const stp_word *word = (const stp_word *)keys[i].string;
			const stp_word *end = word + stp_string_words(keys[i].string);

			do
				hash = stp_mix(hash, *word);
			while (++word < end);
		} else {
			hash = stp_mix(hash, (stp_u64)keys[i].number);
		}
	}
	return (stp_u32)stp_mix(hash, 0);
}

STP_INLINE _Bool stp_has_keys(const struct stp_table *table, const struct stp_element *element,
			      const union stp_value *keys, struct stp_key_shape shape,
			      stp_u32 wildcards)
{
	const stp_word *stored = (const stp_word *)((const char *)element + table->key_offset);

#pragma GCC unroll 4
	for (stp_u32 i = 0; i < shape.count; i++) {
		const struct stp_string *string = (const struct stp_string *)stored;
		_Bool is_string = (shape.string_keys >> i) & 1;

		if (!((wildcards >> i) & 1) && (is_string ? !stp_same_words(string, keys[i].string)
							  : *stored != (stp_u64)keys[i].number))
			return 0;
		stored += is_string ? stp_string_words(string) : 1;
	}
	return 1;
}

STP_INLINE struct stp_element **stp_bucket_at(const struct stp_table *table, stp_u32 index)
{
	return &table->segments[index / STP_SEGMENT_BUCKETS][index % STP_SEGMENT_BUCKETS];
}

/*
 * Both acquires pair with split_bucket(). A mask brings a count that covers its lower half, and a
 * count brings its buckets and their segments.
 */
STP_INLINE struct stp_element **stp_bucket_of(const struct stp_table *table, stp_u32 hash)
{
	stp_u32 mask = __atomic_load_n(&table->mask, __ATOMIC_ACQUIRE);
	stp_u32 index = hash & mask;

	if (index >= __atomic_load_n(&table->bucket_count, __ATOMIC_ACQUIRE))
		index &= mask >> 1;
	return stp_bucket_at(table, index);
}

/*
 * Returns the element's value, or NULL. The acquire pairs with stp_map_add() and split_bucket().
 * Adders take turns and a chain leads only to older elements, so those come with its first.
 */
STP_INLINE void *stp_look_up(const struct stp_table *table, const union stp_value *keys,
			     struct stp_key_shape shape, stp_u32 hash)
{
	struct stp_element *element = __atomic_load_n(stp_bucket_of(table, hash), __ATOMIC_ACQUIRE);

	for (; element; element = __atomic_load_n(&element->chain, __ATOMIC_RELAXED)) {
		if (element->hash == hash && stp_has_keys(table, element, keys, shape, 0))
			return stp_element_value(element);
	}
	return STP_NULL;
}

/* Adds an empty element that the array does not have. NULL, with an error, if it is full. */
void *stp_map_add(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		  stp_u32 hash);
/* The same, while other CPUs look up and add too. One of them may have added this very element. */
void *stp_map_add_together(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
			   stp_u32 hash);

/* Defines name_find, name_insert and name_insert_together for one shape of keys. */
#define STP_DEFINE_LOOKUP(name, count, string_keys)                                                \
	static inline void *name##_find(const struct stp_map *map, const union stp_value *keys)    \
	{                                                                                          \
		const struct stp_key_shape shape = { count, string_keys };                         \
		const struct stp_table *table = stp_table_of(map);                                 \
                                                                                                   \
		return stp_look_up(table, keys, shape, stp_hash_keys(table, keys, shape));         \
	}                                                                                          \
	STP_DEFINE_INSERT(name##_insert, count, string_keys, stp_map_add)                          \
	STP_DEFINE_INSERT(name##_insert_together, count, string_keys, stp_map_add_together)

#define STP_DEFINE_INSERT(name, count, string_keys, add)                                           \
	static inline void *name(struct stp_context *c, struct stp_map *map,                       \
				 const union stp_value *keys)                                      \
	{                                                                                          \
		const struct stp_key_shape shape = { count, string_keys };                         \
		stp_u32 hash = stp_hash_keys(stp_table_of(map), keys, shape);                      \
		void *value = stp_look_up(stp_table_of(map), keys, shape, hash);                   \
                                                                                                   \
		return stp_likely(value) ? value : add(c, map, keys, hash);                        \
	}

#endif
