// SPDX-License-Identifier: GPL-2.0
/* An array's memory: its size, the pieces that are cut from its blocks, and running out. */
#include "map.h"

#define MOST_ELEMENTS (1U << 31)

static stp_size segments_for(stp_size elements)
{
	return (elements + STP_SEGMENT_BUCKETS - 1) / STP_SEGMENT_BUCKETS;
}

static void add_string(struct stp_pieces *kind)
{
	kind->usual_words += STP_STRING_WORDS(stp_usual_string_limit());
	kind->most_words += STP_STRING_WORDS(stp_string_limit());
}

static stp_size bytes_in_class(const struct stp_map *map, stp_u8 size_class)
{
	return stp_piece_bytes(&map->elements, size_class) +
	       stp_piece_bytes(&map->strings, size_class);
}

static void measure(struct stp_map *map, const struct stp_global *global)
{
	stp_size bucket_bytes =
		sizeof(struct stp_element *) + (global->is_sorted ? sizeof(struct stp_ranked) : 0);
	stp_size value_bytes =
		global->kind == STP_AGGREGATE ? stp_aggregate_bytes(global) : sizeof(stp_word);
	stp_size grown = 0;

	map->global = global;
	map->shape = (struct stp_key_shape){ global->key_count, global->string_keys };
	map->table.key_offset = sizeof(struct stp_element) + value_bytes;
	map->elements.fixed_bytes = map->table.key_offset;
	for (stp_u32 i = 0; i < global->key_count; i++) {
		if (stp_is_string_key(map, i))
			add_string(&map->elements);
		else
			map->elements.fixed_bytes += sizeof(stp_s64);
	}
	if (global->kind == STP_STRING)
		add_string(&map->strings);
	map->pages.fixed_bytes = STP_PERCENTILE_SLOTS * sizeof(stp_s64);
	map->segment_buckets = STP_SEGMENT_BUCKETS;
	if (global->grows) {
		stp_size first_bytes = global->capacity * bytes_in_class(map, STP_USUAL_CLASS);

		grown = (first_bytes + stp_supply_most()) / map->elements.fixed_bytes;
	} else if (global->capacity < STP_SEGMENT_BUCKETS) {
		map->segment_buckets = STP_LARGER(global->capacity, STP_FIRST_BUCKETS);
	}
	map->segment_bytes = map->segment_buckets * bucket_bytes;
	map->most_elements =
		(stp_u32)STP_SMALLER(STP_LARGER(grown, global->capacity), MOST_ELEMENTS);
}

struct stp_map *stp_map_allocate(const struct stp_global *global)
{
	struct stp_map measured = { 0 }, *map;
	stp_size usual_bytes, most_bytes;

	measure(&measured, global);
	map = stp_platform_allocate(sizeof(*map) +
				    segments_for(measured.most_elements) * sizeof(*map->segments));
	if (!map)
		return STP_NULL;
	*map = measured;
	usual_bytes = bytes_in_class(map, STP_USUAL_CLASS);
	most_bytes = bytes_in_class(map, STP_SIZE_CLASSES - 1);
	map->room.first = stp_block_create(global->capacity * usual_bytes +
					   segments_for(global->capacity) * map->segment_bytes);
	if (!map->room.first) {
		stp_platform_free(map);
		return STP_NULL;
	}
	map->table.seed = stp_mix(stp_platform_monotonic_ns(), stp_platform_realtime_ns() << 20);
	map->table.segments = map->segments;
	if (global->grows || global->tracks_percentiles || most_bytes > usual_bytes)
		stp_supply_expect(bytes_in_class(map, 2) +
					  map->segment_bytes / map->segment_buckets,
				  most_bytes, map->segment_bytes);
	return map;
}

void stp_map_destroy(struct stp_map *map)
{
	if (!map)
		return;
	stp_blocks_destroy(map->room.first);
	stp_blocks_destroy(map->spill.first);
	stp_platform_free(map);
}

void stp_map_reuse_blocks(struct stp_map *map)
{
	__builtin_memset(map->elements.free, 0, sizeof(map->elements.free));
	__builtin_memset(map->strings.free, 0, sizeof(map->strings.free));
	map->pages.free[STP_USUAL_CLASS] = STP_NULL;
	map->room = (struct stp_cutter){ map->room.first, map->room.first, 0 };
	map->spill = (struct stp_cutter){ map->spill.first, map->spill.first, 0 };
}

void *stp_map_cut(struct stp_context *c, struct stp_cutter *cutter, stp_size bytes)
{
	if (stp_unlikely(!cutter->block || cutter->used + bytes > cutter->block->bytes)) {
		struct stp_block **next = cutter->block ? &cutter->block->next : &cutter->first;

		if (!*next)
			__atomic_store_n(next, stp_supply_take(c), __ATOMIC_RELAXED);
		if (!*next)
			return STP_NULL;
		cutter->block = *next;
		cutter->used = 0;
	}
	cutter->used += bytes;
	return (char *)(cutter->block + 1) + cutter->used - bytes;
}

stp_u8 stp_map_class_for(const struct stp_map *map, const struct stp_pieces *kind, stp_size words)
{
	if (!words || (!map->global->grows && words <= kind->usual_words))
		return STP_USUAL_CLASS;
	return words > 2 ? (stp_u8)(64 - __builtin_clzll(words - 1)) : 1;
}

void *stp_map_take_piece(struct stp_context *c, struct stp_map *map, struct stp_pieces *kind,
			 stp_u8 size_class)
{
	_Bool spills =
		!map->global->grows && (size_class != STP_USUAL_CLASS || kind == &map->pages);
	void *piece = kind->free[size_class];

	if (!piece)
		return stp_map_cut(c, spills ? &map->spill : &map->room,
				   stp_piece_bytes(kind, size_class));
	kind->free[size_class] = *(void **)piece;
	return piece;
}

void stp_map_give_back(struct stp_pieces *kind, stp_u8 size_class, void *piece)
{
	*(void **)piece = kind->free[size_class];
	kind->free[size_class] = piece;
}

static void fail_to_grow(struct stp_context *c, const struct stp_map *map)
{
	const char *name = map->global->name;
	_Bool is_at_most = map->global->grows && map->count == map->most_elements;
	enum stp_shortage shortage = is_at_most ? STP_BUDGET_IS_SPENT : stp_supply_shortage();

	if (!stp_shortage_is_an_error(c, shortage))
		return;
	if (shortage == STP_BUDGET_IS_SPENT)
		stp_fail(c, "Array overflow: '%s' has %u elements, and the budget of %zu kB is %s",
			 name, map->count, stp_supply_budget() / 1024,
			 "spent (raise that with -DSTP_MAXMEMORY=KB, or add % to drop the oldest)");
	else
		stp_fail(c, "Array overflow: '%s' has %u elements, and %s", name, map->count,
			 "the system can spare no more memory (add % to drop the oldest)");
}

void *stp_map_take_page(struct stp_context *c, struct stp_map *map)
{
	void *page = stp_map_take_piece(c, map, &map->pages, STP_USUAL_CLASS);

	if (!page)
		fail_to_grow(c, map);
	return page;
}

void stp_map_fail_full(struct stp_context *c, const struct stp_map *map, _Bool is_for_string)
{
	const struct stp_global *global = map->global;

	if (global->grows || is_for_string || map->count < map->most_elements)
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
