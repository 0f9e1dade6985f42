// SPDX-License-Identifier: GPL-2.0
/* Globals and histograms as typed records. */
#include "map.h"
#include "records.h"

#define LEAST_NUMBER (-__LONG_LONG_MAX__ - 1)

static struct stp_recorder *open_report(struct stp_context *c, enum stp_record_kind kind,
					const struct stp_global *global, const void *value)
{
	struct stp_recorder *recorder = stp_record_open(c, kind);

	stp_record_string(recorder, global->name, stp_text_length(global->name, STP_NO_LIMIT));
	stp_record_number(recorder, global->key_count);
	for (stp_u32 i = 0; i < global->key_count; i++) {
		const struct stp_map *map = *(struct stp_map **)global->storage;
		union stp_value key = stp_element_key(map, stp_value_element((void *)value), i);

		if (stp_is_string_key(map, i))
			stp_record_string(recorder, key.string->text, key.string->length);
		else
			stp_record_number(recorder, key.number);
	}
	return recorder;
}

void stp_record_global(struct stp_context *c, const struct stp_global *global, const void *value)
{
	struct stp_recorder *recorder = open_report(c, STP_RECORD_GLOBAL, global, value);
	const struct stp_aggregate *samples = value;
	const struct stp_string *string =
		global->kind == STP_STRING && global->key_count ? stp_element_string(value) : value;
	static const enum stp_statistic statistics[] = { STP_COUNT, STP_MIN, STP_MAX, STP_SUM,
							 STP_AVERAGE };

	if (global->kind == STP_LONG)
		stp_record_number(recorder, *(const stp_s64 *)value);
	if (global->kind == STP_STRING)
		stp_record_string(recorder, string->text, string->length);
	for (stp_u32 i = 0; global->kind == STP_AGGREGATE && i < STP_COUNT_OF(statistics); i++)
		stp_record_number(recorder,
				  samples->count ? stp_aggregate_statistic(samples, statistics[i])
						 : 0);
	stp_record_close(recorder);
}

/* Wide, as the edge of a bucket may lie past the largest number. */
static __int128 lowest_in(const struct stp_histogram_shape *shape, int bucket)
{
	if (bucket == 0)
		return LEAST_NUMBER;
	if (bucket == (int)shape->bucket_count)
		return (__int128)__LONG_LONG_MAX__ + 1;
	if (shape->step)
		return shape->low + (__int128)(bucket - 1) * shape->step;
	if (bucket > STP_ZERO_BUCKET)
		return 1LL << (bucket - STP_ZERO_BUCKET - 1);
	return 1 - (__int128)(1ULL << (STP_ZERO_BUCKET - bucket));
}

static const struct stp_global *owner_of(const struct stp_histogram_shape *shape)
{
	const struct stp_global *global = stp_script.globals;

	while ((stp_size)shape - (stp_size)global->histograms >=
	       global->histogram_count * sizeof(*shape))
		global++;
	return global;
}

void stp_record_histogram(struct stp_context *c, const struct stp_aggregate *aggregate,
			  const struct stp_histogram_shape *shape)
{
	const stp_s64 *counts = aggregate->buckets + shape->first_bucket;
	struct stp_recorder *recorder;

	stp_flush(c);
	stp_owe_work(c, shape->bucket_count + stp_script.global_count);
	recorder = open_report(c, STP_RECORD_HISTOGRAM, owner_of(shape), aggregate);
	stp_record_number(recorder, shape->step);
	for (int i = 0; i < (int)shape->bucket_count; i++) {
		__int128 highest;

		if (!counts[i])
			continue;
		highest = lowest_in(shape, i + 1) - 1;
		stp_record_number(recorder, (stp_s64)lowest_in(shape, i));
		stp_record_number(recorder, (stp_s64)STP_SMALLER(highest, __LONG_LONG_MAX__));
		stp_record_number(recorder, counts[i]);
	}
	stp_record_close(recorder);
}
