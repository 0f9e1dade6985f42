// SPDX-License-Identifier: GPL-2.0
/*
 * foreach. Sorting leaves the array's own order alone and fills its one ranking buffer. When a
 * nested loop has taken that buffer, the outer loop sorts again: the order is total, so it comes
 * out the same.
 */
#include "../abi/sizes.h"
#include "map.h"

_Static_assert(sizeof(struct stp_cursor) <= STP_CURSOR_BYTES, "frames are laid out for this");

static _Bool sorts_strings(const struct stp_cursor *cursor)
{
	if (cursor->column == STP_BY_VALUE)
		return cursor->map->global->kind == STP_STRING;
	return stp_is_string_key(cursor->map, (stp_u32)cursor->column - 1);
}

static stp_s64 statistic_of(struct stp_context *c, const struct stp_cursor *cursor,
			    const struct stp_aggregate *samples)
{
	if (cursor->statistic == STP_PERCENTILE)
		return stp_percentile(c, samples, cursor->map->global, cursor->millionths);
	stp_owe_work(c, stp_cost_of_statistic(samples, cursor->statistic));
	return stp_aggregate_statistic(samples, cursor->statistic);
}

static union stp_value sort_value(struct stp_context *c, const struct stp_cursor *cursor,
				  struct stp_element *element)
{
	const void *value = stp_element_value(element);

	if (cursor->column != STP_BY_VALUE)
		return stp_element_key(cursor->map, element, (stp_u32)cursor->column - 1);
	switch (cursor->map->global->kind) {
	case STP_AGGREGATE:
		return (union stp_value){ statistic_of(c, cursor, value) };
	case STP_STRING:
		return (union stp_value){ .string = stp_element_string(value) };
	default:
		return (union stp_value){ *(const stp_s64 *)value };
	}
}

/* A heap whose top is the element that comes last. */
struct heap {
	const struct stp_map *map;
	stp_size count;
	_Bool of_strings, descending;
	struct stp_context *c;
};

static inline struct stp_ranked *item_at(const struct heap *heap, stp_size index)
{
	return stp_ranked_at(heap->map, index);
}

static inline _Bool comes_after(const struct heap *heap, const struct stp_ranked *left,
				const struct stp_ranked *right)
{
	int order = (left->by.number > right->by.number) - (left->by.number < right->by.number);

	stp_owe_work(heap->c, STP_COST_OF_COMPARISON);
	if (heap->of_strings) {
		order = stp_string_compare(left->by.string, right->by.string);
		stp_owe_work(heap->c, (stp_s64)stp_string_words(left->by.string));
	}
	if (!order)
		return left->position > right->position;
	return (order > 0) != heap->descending;
}

static void push(struct heap *heap, struct stp_ranked item)
{
	stp_size at = heap->count++;

	for (; at && comes_after(heap, &item, item_at(heap, (at - 1) / 2)); at = (at - 1) / 2)
		*item_at(heap, at) = *item_at(heap, (at - 1) / 2);
	*item_at(heap, at) = item;
}

static void replace_top(struct heap *heap, struct stp_ranked item)
{
	stp_size at = 0;

	for (stp_size child = 1; child < heap->count; child = 2 * at + 1) {
		if (child + 1 < heap->count &&
		    comes_after(heap, item_at(heap, child + 1), item_at(heap, child)))
			child++;
		if (!comes_after(heap, item_at(heap, child), &item))
			break;
		*item_at(heap, at) = *item_at(heap, child);
		at = child;
	}
	*item_at(heap, at) = item;
}

static struct stp_element *next_in_slice(struct stp_context *c, const struct stp_cursor *cursor,
					 const struct stp_element *after)
{
	return stp_map_scan(c, cursor->map, after ? after->newer : cursor->map->oldest,
			    cursor->slice, cursor->wildcards);
}

/* Each turn of the loop costs an action, so it cannot get further than this, whatever its limit. */
static stp_size most_turns(const struct stp_context *c, const struct stp_cursor *cursor)
{
	stp_size actions = (stp_size)stp_actions_remaining(c);

	return STP_SMALLER((stp_size)cursor->limit, (stp_size)cursor->visited + actions);
}

/* Keeps only those that can be visited, so a short list from a large array takes about linear time.
 */
static void rank(struct stp_context *c, struct stp_cursor *cursor)
{
	struct stp_map *map = cursor->map;
	struct heap heap = { map, 0, sorts_strings(cursor), cursor->descending, c };
	struct stp_element *element = next_in_slice(c, cursor, STP_NULL);
	stp_size wanted = most_turns(c, cursor);

	for (stp_size position = 0; element; element = next_in_slice(c, cursor, element)) {
		struct stp_ranked item = { sort_value(c, cursor, element), element, position++ };

		if (heap.count < wanted)
			push(&heap, item);
		else if (comes_after(&heap, item_at(&heap, 0), &item))
			replace_top(&heap, item);
	}
	map->ranked_count = heap.count;
	while (heap.count > 1 && stp_spend_work(c, STP_COST_OF_ELEMENT)) {
		struct stp_ranked last = *item_at(&heap, 0);

		heap.count--;
		replace_top(&heap, *item_at(&heap, heap.count));
		*item_at(&heap, heap.count) = last;
	}
	if (c->last_error)
		map->ranked_count = 0;
	cursor->ordering = ++map->ordering;
}

void *stp_cursor_next(struct stp_context *c, struct stp_cursor *cursor)
{
	struct stp_map *map = cursor->map;
	stp_size position = (stp_size)cursor->visited;

	if (cursor->visited++ >= cursor->limit)
		return STP_NULL;
	if (cursor->column == STP_UNSORTED) {
		cursor->element = next_in_slice(c, cursor, cursor->element);
	} else {
		if (!position || cursor->ordering != map->ordering)
			rank(c, cursor);
		cursor->element = position < map->ranked_count
					  ? stp_ranked_at(map, position)->element
					  : STP_NULL;
	}
	return cursor->element ? stp_element_value(cursor->element) : STP_NULL;
}

void stp_walk_start(struct stp_map *map)
{
	map->walked = STP_NULL;
	map->end_of_walk = map->newest;
}

void *stp_walk_next(struct stp_context *c, struct stp_cursor *cursor)
{
	struct stp_map *map = cursor->map;

	if (cursor->visited++ >= cursor->limit || map->walked == map->end_of_walk)
		return STP_NULL;
	cursor->element = next_in_slice(c, cursor, map->walked);
	map->walked = cursor->element;
	return cursor->element ? stp_element_value(cursor->element) : STP_NULL;
}

union stp_value stp_cursor_key(const struct stp_cursor *cursor, stp_u32 index)
{
	return stp_element_key(cursor->map, cursor->element, index);
}
