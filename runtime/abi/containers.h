/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays and aggregates. The caller holds the global's lock. */
#ifndef STP_ABI_CONTAINERS_H
#define STP_ABI_CONTAINERS_H

#include "context.h"
#include "script.h"

#define STP_MAX_KEYS 9
#define STP_LOG_BUCKETS 128

union stp_value {
	stp_s64 number;
	const struct stp_string *string;
};

struct stp_aggregate;

enum stp_statistic {
	STP_COUNT,
	STP_SUM,
	STP_MIN,
	STP_MAX,
	STP_AVERAGE,
	STP_VARIANCE,
	STP_PERCENTILE,
};

void stp_aggregate_add(struct stp_aggregate *aggregate, const struct stp_global *global,
		       stp_s64 value);
/* Comes first, if the global tracks them. False, with an error, if there is no memory. */
_Bool stp_count_for_percentiles(struct stp_context *c, struct stp_aggregate *aggregate,
				const struct stp_global *global, stp_s64 value);
void stp_aggregate_clear(struct stp_aggregate *aggregate, const struct stp_global *global);
/* For these, NULL is an aggregate with no samples. All but a count and a sum then fail. */
stp_s64 stp_aggregate_extract(struct stp_context *c, const struct stp_aggregate *aggregate,
			      enum stp_statistic statistic);
stp_s64 stp_aggregate_percentile(struct stp_context *c, const struct stp_aggregate *aggregate,
				 const struct stp_global *global, stp_s64 millionths);
stp_s64 stp_histogram_bucket(struct stp_context *c, const struct stp_aggregate *aggregate,
			     const struct stp_histogram_shape *shape, stp_s64 bucket);
/* To `result`, or to the output if that is NULL. */
void stp_histogram_print(struct stp_context *c, struct stp_string *result,
			 const struct stp_aggregate *aggregate,
			 const struct stp_histogram_shape *shape);

/* The value of an element is an stp_s64, a struct stp_aggregate, or a pointer to a string. */
struct stp_map;
struct stp_element;

/* NULL if there is no such element. */
void *stp_map_find(const struct stp_map *map, const union stp_value *keys);
/* Finds the element or adds an empty one. NULL, with an error, if the array is full. */
void *stp_map_insert(struct stp_context *c, struct stp_map *map, const union stp_value *keys);
/* These take the value of an element of strings. They give NULL, with an error, for lack of memory.
 */
const struct stp_string *stp_map_set_string(struct stp_context *c, struct stp_map *map, void *value,
					    const struct stp_string *string);
const struct stp_string *stp_map_append_string(struct stp_context *c, struct stp_map *map,
					       void *value, const struct stp_string *tail);

/* Takes what stp_map_find() gave, even if that is NULL. */
STP_INLINE const struct stp_string *stp_element_string(const void *value)
{
	static const stp_word empty = 0;
	struct stp_string *const *string = (struct stp_string *const *)value;

	return string && *string ? *string : (const struct stp_string *)&empty;
}

/* Takes what stp_map_find() gave, even if that is NULL. */
void stp_map_remove(struct stp_map *map, void *value);
void stp_map_clear(struct stp_map *map);
stp_s64 stp_map_size(const struct stp_map *map);
/* `wildcards` has a bit for each key that may be anything. Both may spend the budget. */
_Bool stp_slice_exists(struct stp_context *c, const struct stp_map *map,
		       const union stp_value *keys, stp_u32 wildcards);
void stp_slice_erase(struct stp_context *c, struct stp_map *map, const union stp_value *keys,
		     stp_u32 wildcards);

#define STP_UNSORTED (-1)
#define STP_BY_VALUE 0

/* One foreach. The array must not change during it. Sorting needs the exclusive lock. */
struct stp_cursor {
	struct stp_map *map;
	const union stp_value *slice; /* NULL for every element. */
	stp_u32 wildcards;
	int column; /* STP_UNSORTED, STP_BY_VALUE, or a key counted from 1. */
	_Bool descending;
	stp_u8 statistic;   /* The enum stp_statistic by which aggregates compare. */
	stp_u32 millionths; /* Of STP_PERCENTILE. */
	stp_s64 limit;

	/* These start at zero. */
	struct stp_element *element;
	stp_s64 visited;
	stp_u64 ordering;
};

/* Moves to the next element and returns its value; NULL at the end, or with an error. */
void *stp_cursor_next(struct stp_context *c, struct stp_cursor *cursor);
union stp_value stp_cursor_key(const struct stp_cursor *cursor, stp_u32 index);
/* Prints the cursor's element, whose value is `value`, as the report at exit does. */
void stp_print_element(struct stp_context *c, const struct stp_cursor *cursor, const void *value);

#endif
