// SPDX-License-Identifier: GPL-2.0
/* What generated C has inline from abi/, as functions for a script's portable code to call. */
#include "../core/map.h"

STP_DEFINE_LOOKUP(numbered, 1, 0)

void *stp_bpf_numbered_find(const struct stp_map *map, const union stp_value *keys)
{
	return numbered_find(map, keys);
}

void *stp_bpf_numbered_insert(struct stp_context *c, struct stp_map *map,
			      const union stp_value *keys)
{
	return numbered_insert(c, map, keys);
}

void *stp_bpf_numbered_insert_together(struct stp_context *c, struct stp_map *map,
				       const union stp_value *keys)
{
	return numbered_insert_together(c, map, keys);
}

void *stp_map_insert_together(struct stp_context *c, struct stp_map *map,
			      const union stp_value *keys)
{
	const struct stp_table *table = stp_table_of(map);
	stp_u32 hash = stp_hash_keys(table, keys, map->shape);

	return stp_look_up(table, keys, map->shape, hash)
		       ?: stp_map_add_together(c, map, keys, hash);
}

stp_s64 stp_bpf_element_number(const stp_s64 *value)
{
	return value ? *value : 0;
}

const struct stp_string *stp_bpf_element_string(const void *value)
{
	return stp_element_string(value);
}

void stp_bpf_start_cursor(struct stp_cursor *cursor, const struct stp_cursor *model,
			  struct stp_map *map, const union stp_value *slice, stp_s64 limit)
{
	*cursor = *model;
	cursor->map = map;
	cursor->slice = slice;
	cursor->limit = limit;
}

void stp_bpf_tally_number(struct stp_context *c, void *value, const struct stp_global *global,
			  stp_s64 amount)
{
	stp_tally_number(c, value, global, amount);
}

void stp_bpf_tally_sample(struct stp_context *c, void *value, const struct stp_global *global,
			  stp_s64 sample)
{
	stp_tally_sample(c, value, global, sample);
}

char *stp_bpf_thread_values(struct stp_context *c)
{
	return stp_thread_values(c);
}

_Bool stp_bpf_has_thread_values(struct stp_context *c)
{
	return stp_has_thread_values(c);
}

_Bool stp_bpf_own_thread_values(struct stp_context *c)
{
	return stp_has_thread_values(c) || stp_claim_thread_values(c);
}

void stp_bpf_owe_for_words(struct stp_context *c, const struct stp_string *string, stp_s64 price)
{
	stp_owe_work(c, price * (stp_s64)stp_string_words(string));
}

void stp_bpf_leave_call(struct stp_context *c)
{
	c->nesting--;
}

void stp_bpf_decline(struct stp_context *c)
{
	c->last_error = stp_declined;
}

_Bool stp_bpf_was_declined(struct stp_context *c)
{
	if (c->last_error != stp_declined)
		return 0;
	c->last_error = STP_NULL;
	return 1;
}

stp_s64 stp_bpf_read_register(struct stp_context *c, stp_s64 index)
{
	return stp_read_register(c, index);
}

stp_s64 stp_bpf_read_argument(struct stp_context *c, stp_s64 index)
{
	return stp_read_argument(c, index);
}

void stp_bpf_site_label(struct stp_context *c, struct stp_string *result)
{
	stp_site_label(c, result);
}

void stp_bpf_site_group(struct stp_context *c, struct stp_string *result)
{
	stp_site_group(c, result);
}
