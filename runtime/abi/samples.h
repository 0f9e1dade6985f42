/* SPDX-License-Identifier: GPL-2.0 */
/* Adding a sample to an aggregate. It is inline so that the global's description folds away. */
#ifndef STP_ABI_SAMPLES_H
#define STP_ABI_SAMPLES_H

#include "containers.h"
#include "sizes.h"

#define STP_ZERO_BUCKET (STP_LOG_BUCKETS / 2)

struct stp_aggregate {
	stp_s64 count, sum, min, max;
	stp_s64 sum_wraps; /* The true sum is `sum` and this many times 2^64. */
	stp_u64 squares_low, squares_high;
	stp_s64 buckets[];
};

STP_INLINE stp_u32 stp_histogram_index(const struct stp_histogram_shape *shape, stp_s64 value)
{
	stp_u64 steps;

	if (!shape->step) {
		if (stp_likely(value > 0))
			return STP_ZERO_BUCKET + 64 - (stp_u32)__builtin_clzll((stp_u64)value);
		return value ? (stp_u32)__builtin_clzll(0 - (stp_u64)value) : STP_ZERO_BUCKET;
	}
	if (value < shape->low)
		return 0;
	steps = ((stp_u64)value - (stp_u64)shape->low) / (stp_u64)shape->step;
	return steps < shape->bucket_count - 2 ? 1 + (stp_u32)steps : shape->bucket_count - 1;
}

STP_INLINE unsigned __int128 stp_sum_of_squares(const struct stp_aggregate *aggregate)
{
	return (unsigned __int128)aggregate->squares_high << 64 | aggregate->squares_low;
}

STP_INLINE void stp_add_squares(struct stp_aggregate *aggregate, unsigned __int128 squares)
{
	squares += stp_sum_of_squares(aggregate);
	aggregate->squares_low = (stp_u64)squares;
	aggregate->squares_high = (stp_u64)(squares >> 64);
}

STP_INLINE void stp_add_to_sum(struct stp_aggregate *aggregate, stp_s64 value)
{
	if (stp_unlikely(__builtin_add_overflow(aggregate->sum, value, &aggregate->sum)))
		aggregate->sum_wraps += value < 0 ? -1 : 1;
}

STP_INLINE void stp_add_sample(struct stp_aggregate *aggregate, const struct stp_global *global,
			       stp_s64 value)
{
	if (stp_unlikely(!aggregate->count++))
		aggregate->min = aggregate->max = value;
	else if (value < aggregate->min)
		aggregate->min = value;
	else if (value > aggregate->max)
		aggregate->max = value;
	stp_add_to_sum(aggregate, value);
	if (global->tracks_variance)
		stp_add_squares(aggregate, (unsigned __int128)value * (unsigned __int128)value);
	for (stp_u32 i = 0; i < global->histogram_count; i++) {
		const struct stp_histogram_shape *shape = &global->histograms[i];

		aggregate->buckets[shape->first_bucket + stp_histogram_index(shape, value)]++;
	}
}

#endif
