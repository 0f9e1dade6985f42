// SPDX-License-Identifier: GPL-2.0
/*
 * A linear histogram's first and last buckets hold what is below and above its range. A logarithmic
 * one has 0 in the middle, and a bucket for each power of two on either side.
 */
#include "internal.h"
#include "records.h"

#define LABEL_BYTES 24
#define COST_OF_ROW (6L * STP_COST_OF_CONVERSION)

stp_s64 stp_histogram_bucket(struct stp_context *c, const struct stp_aggregate *aggregate,
			     const struct stp_histogram_shape *shape, stp_s64 bucket)
{
	if (bucket < 0 || bucket >= shape->bucket_count) {
		stp_fail(c, "histogram index %lld is out of range (the buckets are 0 to %u)",
			 bucket, shape->bucket_count - 1);
		return 0;
	}
	if (!stp_aggregate_has_samples(c, aggregate))
		return 0;
	return aggregate->buckets[shape->first_bucket + bucket];
}

/* Empty rows shown on each side of a row that has a count. */
static int margin_of(const struct stp_histogram_shape *shape)
{
	stp_s64 margin = stp_script.limits.histogram_margin;

	return (int)(margin < 0 ? shape->bucket_count : margin);
}

/* Returns the label's length. */
static int make_label(char *label, const struct stp_histogram_shape *shape, int bucket)
{
	struct stp_sink sink = { .at = label, .end = label + LABEL_BYTES - 1 };
	int last = (int)shape->bucket_count - 1;
	stp_u64 value = 0;

	if (shape->step) {
		int steps = STP_SMALLER(STP_LARGER(bucket, 1), last - 1) - 1;

		value = (stp_u64)shape->low + (stp_u64)steps * (stp_u64)shape->step;
		if (bucket == 0 || bucket == last)
			stp_put_text(&sink, bucket ? ">" : "<");
	} else if (bucket > STP_ZERO_BUCKET) {
		value = 1ULL << (bucket - STP_ZERO_BUCKET - 1);
	} else if (bucket < STP_ZERO_BUCKET) {
		value = 0 - (1ULL << (STP_ZERO_BUCKET - bucket - 1));
	}
	stp_put_format(&sink, "%lld", (stp_s64)value);
	*sink.at = '\0';
	return (int)(sink.at - label);
}

struct layout {
	int first, last;
	int label_width, count_width;
	stp_s64 per_mark;
};

static struct layout lay_out(const stp_s64 *counts, const struct stp_histogram_shape *shape)
{
	struct layout layout = { 0, (int)shape->bucket_count - 1, sizeof("value") - 1, 1, 1 };
	int lowest = 0, highest = layout.last;
	char label[LABEL_BYTES];
	stp_s64 largest = 0, bar_width = stp_script.limits.histogram_width;

	while (layout.first < layout.last && !counts[layout.first])
		layout.first++;
	while (layout.last > layout.first && !counts[layout.last])
		layout.last--;
	if (shape->step) {
		lowest = counts[0] ? 0 : 1;
		highest -= counts[highest] ? 0 : 1;
	} else if (layout.first >= STP_ZERO_BUCKET) {
		lowest = STP_ZERO_BUCKET;
	}
	layout.first = STP_LARGER(layout.first - margin_of(shape), lowest);
	layout.last = STP_SMALLER(layout.last + margin_of(shape), highest);

	for (int i = layout.first; i <= layout.last; i++) {
		int width = make_label(label, shape, i);

		layout.label_width = STP_LARGER(layout.label_width, width);
		largest = STP_LARGER(largest, counts[i]);
	}
	layout.per_mark = STP_LARGER((largest + bar_width - 1) / bar_width, 1);
	for (; largest >= 10; largest /= 10)
		layout.count_width++;
	return layout;
}

/* The first bucket from `bucket` on that has a count, or one that is far past the last. */
static int next_count(const stp_s64 *counts, const struct layout *layout, int bucket)
{
	while (bucket <= layout->last && !counts[bucket])
		bucket++;
	return bucket <= layout->last ? bucket : __INT_MAX__;
}

static void put_histogram(struct stp_context *c, struct stp_sink *sink, const stp_s64 *counts,
			  const struct stp_histogram_shape *shape)
{
	struct layout layout = lay_out(counts, shape);
	char label[LABEL_BYTES];
	stp_s64 bar_width = stp_script.limits.histogram_width;
	int margin = margin_of(shape), near = next_count(counts, &layout, layout.first);
	_Bool eliding = 0;

	stp_owe_work(c, shape->bucket_count + (stp_s64)(layout.last - layout.first + 1) *
						      (COST_OF_ROW + bar_width));
	stp_put_format(sink, "%*s |", layout.label_width, "value");
	stp_put_repeated(sink, '-', bar_width);
	stp_put_text(sink, " count\n");
	for (int i = layout.first; i <= layout.last; i++) {
		stp_s64 marks = counts[i] / layout.per_mark;
		_Bool was_eliding = eliding;

		if (near < i - margin)
			near = next_count(counts, &layout, near + 1);
		eliding = near > i + margin;
		if (eliding && !was_eliding)
			stp_put_format(sink, "%*s ~\n", layout.label_width, "");
		if (eliding)
			continue;
		make_label(label, shape, i);
		stp_put_format(sink, "%*s |", layout.label_width, label);
		stp_put_repeated(sink, '@', marks);
		stp_put_repeated(sink, ' ', bar_width - marks);
		stp_put_format(sink, " %*lld\n", layout.count_width, counts[i]);
	}
	stp_put_text(sink, "\n");
}

void stp_histogram_print(struct stp_context *c, struct stp_string *result,
			 const struct stp_aggregate *aggregate,
			 const struct stp_histogram_shape *shape)
{
	struct stp_sink sink;

	if (!stp_aggregate_has_samples(c, aggregate))
		return;
	if (!result && stp_record_form == STP_FORM_ALL) {
		stp_record_histogram(c, aggregate, shape);
		return;
	}
	sink = stp_sink_for_result(c, result);
	put_histogram(c, &sink, aggregate->buckets + shape->first_bucket, shape);
	stp_sink_finish_result(&sink, result);
}
