// SPDX-License-Identifier: GPL-2.0
#include "internal.h"

typedef unsigned __int128 stp_u128;

_Static_assert(sizeof(struct stp_aggregate) == STP_AGGREGATE_WORDS * sizeof(stp_s64), "no padding");

void stp_aggregate_clear(struct stp_aggregate *aggregate, const struct stp_global *global)
{
	__builtin_memset(aggregate, 0, stp_bytes_with_buckets(global));
	if (global->tracks_percentiles)
		stp_percentiles_clear(aggregate, global);
}

void stp_aggregate_add(struct stp_aggregate *aggregate, const struct stp_global *global,
		       stp_s64 value)
{
	stp_add_sample(aggregate, global, value);
}

void stp_add_sample_together(void *value, const struct stp_global *global, stp_s64 sample)
{
	stp_lock_briefly(&stp_value_element(value)->is_busy);
	stp_add_sample(value, global, sample);
	stp_unlock_briefly(&stp_value_element(value)->is_busy);
}

/* The kernel has no 128-bit division. */
static stp_u128 divide_wide(stp_u128 dividend, stp_u64 divisor)
{
	stp_u128 quotient = 0, remainder = 0;

	for (int bit = 0; bit < 128; bit++, dividend <<= 1) {
		remainder = remainder << 1 | dividend >> 127;
		quotient <<= 1;
		if (remainder >= divisor) {
			remainder -= divisor;
			quotient |= 1;
		}
	}
	return quotient;
}

static stp_u128 true_sum(const struct stp_aggregate *aggregate)
{
	return ((stp_u128)aggregate->sum_wraps << 64) + (stp_u128)aggregate->sum;
}

static stp_s64 average(const struct stp_aggregate *aggregate)
{
	stp_u128 sum = true_sum(aggregate);
	stp_u64 count = (stp_u64)aggregate->count;

	if (!aggregate->sum_wraps)
		return count ? aggregate->sum / aggregate->count : 0;
	return (stp_s64)(aggregate->sum_wraps < 0 ? 0 - divide_wide(0 - sum, count)
						  : divide_wide(sum, count));
}

/*
 * The sample variance, exact and rounded down. The sum of the squares may have wrapped, but that of
 * the squared distances from the average follows from it, and fits if the result does.
 */
static stp_s64 variance(const struct stp_aggregate *aggregate)
{
	stp_u64 count = (stp_u64)aggregate->count;
	stp_u128 range = (stp_u64)aggregate->max - (stp_u64)aggregate->min;
	stp_u128 middle = (stp_u128)average(aggregate);
	stp_u128 excess = true_sum(aggregate) - count * middle;
	stp_u128 squares =
		stp_sum_of_squares(aggregate) - 2 * middle * excess - count * middle * middle;

	if (count < 2)
		return 0;
	if (range * range >> 64 >= count)
		return STP_NO_LIMIT;
	squares -= divide_wide(excess * excess + count - 1, count);
	squares = divide_wide(squares, count - 1);
	return (stp_s64)STP_SMALLER(squares, (stp_u128)STP_NO_LIMIT);
}

stp_s64 stp_cost_of_statistic(const struct stp_aggregate *aggregate, enum stp_statistic statistic)
{
	int divisions = statistic == STP_VARIANCE ? 2 : 0;

	if (aggregate->sum_wraps && statistic >= STP_AVERAGE)
		divisions++;
	return divisions * (stp_s64)STP_COST_OF_WIDE_DIVISION;
}

stp_s64 stp_aggregate_statistic(const struct stp_aggregate *aggregate, enum stp_statistic statistic)
{
	switch (statistic) {
	case STP_COUNT:
		return aggregate->count;
	case STP_SUM:
		return aggregate->sum;
	case STP_MIN:
		return aggregate->min;
	case STP_MAX:
		return aggregate->max;
	case STP_AVERAGE:
		return average(aggregate);
	default:
		return variance(aggregate);
	}
}

_Bool stp_aggregate_has_samples(struct stp_context *c, const struct stp_aggregate *aggregate)
{
	if (aggregate && aggregate->count)
		return 1;
	stp_fail(c, "empty aggregate (test its @count first)");
	return 0;
}

stp_s64 stp_aggregate_extract(struct stp_context *c, const struct stp_aggregate *aggregate,
			      enum stp_statistic statistic)
{
	if (statistic != STP_COUNT && statistic != STP_SUM &&
	    !stp_aggregate_has_samples(c, aggregate))
		return 0;
	if (!aggregate)
		return 0;
	stp_owe_work(c, stp_cost_of_statistic(aggregate, statistic));
	return stp_aggregate_statistic(aggregate, statistic);
}

stp_s64 stp_aggregate_percentile(struct stp_context *c, const struct stp_aggregate *aggregate,
				 const struct stp_global *global, stp_s64 millionths)
{
	if (millionths < 0 || millionths > STP_MILLION) {
		stp_fail(c, "a @percentile must be from 0 to 100, or to its third argument");
		return 0;
	}
	if (!stp_aggregate_has_samples(c, aggregate))
		return 0;
	return stp_percentile(c, aggregate, global, millionths);
}
