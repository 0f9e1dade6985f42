/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the core share with each other. */
#ifndef STP_CORE_INTERNAL_H
#define STP_CORE_INTERNAL_H

#include "../abi/services.h"
#include "native.h"

#define STP_SMALLER(left, right) ((left) < (right) ? (left) : (right))
#define STP_LARGER(left, right) ((left) > (right) ? (left) : (right))
#define STP_NO_LIMIT __LONG_LONG_MAX__

static inline stp_size stp_string_limit(void)
{
	return (stp_size)stp_script.limits.string_length;
}

static inline stp_size stp_usual_string_limit(void)
{
	return (stp_size)stp_script.limits.usual_string_length;
}

static inline stp_size stp_string_bytes(void)
{
	return STP_STRING_BYTES(stp_string_limit());
}

/* budget.c */
void stp_budget_prepare(void);
/* For the runtime's own reports, which yield the CPU as an end probe does but have no limit. */
void stp_lift_budget(struct stp_context *c);
stp_s64 stp_actions_remaining(const struct stp_context *c);
/* The least that any handler gets, other than a begin, end or error probe's. */
stp_s64 stp_work_of_hit(void);

/* kept_strings.c */
_Bool stp_kept_strings_create(void);
void stp_kept_strings_destroy(void);

/* thread_storage.c. The first comes after the supply is created. */
_Bool stp_thread_storage_create(void);
void stp_thread_storage_destroy(void);

/* strings.c */
void stp_string_slice(struct stp_string *result, const struct stp_string *whole, stp_size start,
		      stp_size length);
stp_size stp_text_length(const char *text, stp_size limit);
/* Moves `text` past the digits, if there are any. Base 0 goes by the prefix, as in C. */
stp_s64 stp_parse_number(const char **text, stp_s64 base);

/* errors.c. For text that a script made. `place` may be NULL. */
void stp_send_long_message(struct stp_context *c, const char *prefix, const char *text,
			   const char *place);

/* state.c. Stops the script and asks staprun to end it. */
void stp_session_exit(void);

/* sink.c */
struct stp_sink stp_sink_for_result(struct stp_context *c, struct stp_string *result);
void stp_sink_finish_result(struct stp_sink *sink, struct stp_string *result);

/* fields.c */
/* Writes a byte as C would in a literal, leaving quotes and backslashes alone. Returns the length.
 */
stp_size stp_escape_byte(char *to, stp_u8 byte);

/* natives/quoting.c. `room` bounds the result. A quoted result that was cut ends in "...". */
#define STP_IN_QUOTES 0x1
#define STP_AS_TEXT 0x2 /* A UTF-8 character is shown by its number, and not by its bytes. */
void stp_quote_bytes(struct stp_string *result, const char *bytes, stp_size length, stp_s64 room,
		     unsigned int how);
/* The same, into the sink of a string. */
void stp_put_escaped(struct stp_sink *to, const char *bytes, stp_size length, stp_s64 room,
		     unsigned int how);
/* The length of the UTF-8 character at `bytes`; 0 if that is ASCII, or not a character. */
stp_size stp_decode_utf8(const char *bytes, stp_size available, stp_u32 *character);

/* memory.c. These fill `size` bytes at `to`. With no `to`, they only check the source. */
stp_s64 stp_embedded_load_text(struct stp_context *c, char *to, const void *from, stp_size size);
stp_s64 stp_embedded_load_bytes(struct stp_context *c, void *to, const void *from, stp_size size);

/* The layout of an aggregate: its statistics, its histograms' buckets, and its percentiles. */
static inline stp_size stp_bucket_count(const struct stp_global *global)
{
	stp_size buckets = 0;

	for (stp_u32 i = 0; i < global->histogram_count; i++)
		buckets += global->histograms[i].bucket_count;
	return buckets;
}

static inline stp_size stp_bytes_with_buckets(const struct stp_global *global)
{
	return sizeof(struct stp_aggregate) + stp_bucket_count(global) * sizeof(stp_s64);
}

static inline stp_s64 stp_own_page_count(const struct stp_global *global)
{
	return global->key_count ? 1 : STP_PERCENTILE_PAGES;
}

static inline stp_size stp_aggregate_bytes(const struct stp_global *global)
{
	stp_size words = (stp_size)STP_PERCENTILE_WORDS(stp_own_page_count(global));

	return stp_bytes_with_buckets(global) +
	       (global->tracks_percentiles ? words * sizeof(stp_word) : 0);
}

/* `from` has samples. This leaves out percentiles. */
static inline void stp_aggregate_merge(struct stp_aggregate *to, const struct stp_aggregate *from,
				       const struct stp_global *global)
{
	if (!to->count || from->min < to->min)
		to->min = from->min;
	if (!to->count || from->max > to->max)
		to->max = from->max;
	to->count += from->count;
	stp_add_to_sum(to, from->sum);
	to->sum_wraps += from->sum_wraps;
	stp_add_squares(to, stp_sum_of_squares(from));
	for (stp_size i = 0, count = stp_bucket_count(global); i < count; i++)
		to->buckets[i] += from->buckets[i];
}

/* aggregate.c */
/* The aggregate has samples. */
stp_s64 stp_aggregate_statistic(const struct stp_aggregate *aggregate,
				enum stp_statistic statistic);
/* Beyond that of a division. */
stp_s64 stp_cost_of_statistic(const struct stp_aggregate *aggregate, enum stp_statistic statistic);
_Bool stp_aggregate_has_samples(struct stp_context *c, const struct stp_aggregate *aggregate);

/* percentiles.c, for a global that tracks them. Only scalars are merged. */
void stp_percentiles_clear(struct stp_aggregate *aggregate, const struct stp_global *global);
/* Returns the work that it took. */
stp_s64 stp_percentiles_merge(struct stp_aggregate *to, const struct stp_aggregate *from,
			      const struct stp_global *global);
/* Of an element that is being removed. */
void stp_percentiles_give_back(struct stp_aggregate *aggregate, struct stp_map *map);
/* The aggregate has samples. */
stp_s64 stp_percentile(struct stp_context *c, const struct stp_aggregate *aggregate,
		       const struct stp_global *global, stp_s64 millionths);

/* tally.c. No handler may be adding to them. */
void stp_move_shares(void);

/* share_caches.c. Nothing is cached before the first, which comes once every context is there. */
void stp_share_caches_prepare(void);
/* Returns the work that it took. The owner is not adding. */
stp_s64 stp_empty_share_caches(struct stp_context *owner, const struct stp_global *global);

/* stripes.c. The first may replace the table, so it comes before any handler runs. */
_Bool stp_stripes_provide_for(stp_size cpus);
void stp_stripes_destroy(void);
/* The array's elements that stp_map_count() leaves out. */
stp_size stp_count_in_slots(const struct stp_global *array);

/* accounting.c. From now on STP_MAXMEMORY refuses. False, with an error, if it is exceeded. */
_Bool stp_memory_enforce(void);

/* map.c. NULL if there is no memory. */
struct stp_map *stp_map_create(const struct stp_global *global);
void stp_map_destroy(struct stp_map *map);
stp_size stp_map_count(const struct stp_map *map);

/* globals.c */
_Bool stp_globals_create(void);
void stp_globals_destroy(void);
stp_size stp_count_elements(void);
void stp_report_global(struct stp_context *c, const void *argument); /* A struct stp_global. */

/* regex.c */
stp_size stp_matcher_bytes(void);
void stp_matcher_prepare(struct stp_matcher *matcher);

/* timing.c */
_Bool stp_timing_create(void);
void stp_timing_destroy(void);
void stp_report_timing(struct stp_context *c, const void *unused);

#endif
