// SPDX-License-Identifier: GPL-2.0
/*
 * Prometheus's and JSON's text, for the macros of those tapsets. It goes straight to the end of
 * $value, where MAXSTRINGLEN cannot cut it. Outside a procfs read probe it goes nowhere.
 */
#include "../internal.h"

#define REPLACEMENT_CHARACTER 0xfffd
#define COST_OF_LINE (3L * STP_COST_OF_CONVERSION)

static _Bool has_value(const struct stp_context *c)
{
	return c->probe_type == _STP_PROBE_HANDLER_PROCFS;
}

static struct stp_sink open_value(struct stp_context *c)
{
	const struct stp_procfs_state *value = &c->state.procfs;

	if (!has_value(c))
		return (struct stp_sink){ 0 };
	return (struct stp_sink){ .at = value->buffer + value->length,
				  .end = value->buffer + value->capacity };
}

static void close_value(struct stp_context *c, const struct stp_sink *sink)
{
	struct stp_procfs_state *value = &c->state.procfs;
	stp_u32 length;

	if (!has_value(c))
		return;
	length = (stp_u32)(sink->at - value->buffer);
	if (length > value->length)
		stp_owe_work(c, (stp_s64)(length - value->length) * STP_COST_OF_WRITTEN_BYTE);
	value->length = length;
	value->was_cut |= sink->was_cut;
}

/* Escaping */

enum syntax {
	PROMETHEUS_LABEL,
	PROMETHEUS_QUOTED_ALREADY,
	JSON_STRING
};

static void put_ascii(struct stp_sink *sink, char byte, enum syntax syntax)
{
	if (syntax == JSON_STRING && byte < ' ')
		stp_put_format(sink, "\\u%04x", (unsigned int)byte);
	else if (byte == '\n')
		stp_put_text(sink, "\\n");
	else if ((byte == '"' || byte == '\\') && syntax != PROMETHEUS_QUOTED_ALREADY)
		stp_put_bytes(sink, (const char[]){ '\\', byte }, 2);
	else
		stp_put_bytes(sink, &byte, 1);
}

/*
 * Texts that differ must stay different, or two series would have one name. So a byte that is not
 * UTF-8 keeps its value, after U+FFFD, and the bytes of U+FFFD itself are treated alike.
 */
static void put_escaped(struct stp_context *c, struct stp_sink *sink, const struct stp_string *text,
			enum syntax syntax)
{
	stp_owe_work(c, (stp_s64)text->length * STP_COST_OF_ESCAPED_BYTE);
	for (stp_size done = 0; done < text->length;) {
		const char *next = text->text + done;
		stp_u32 character = 0;
		stp_size length = stp_decode_utf8(next, text->length - done, &character);

		if (length && character != REPLACEMENT_CHARACTER) {
			stp_put_bytes(sink, next, length);
			done += length;
			continue;
		}
		if ((stp_u8)*next < 0x80) {
			put_ascii(sink, *next, syntax);
		} else {
			stp_put_format(sink, "\xef\xbf\xbd%02x", (stp_u8)*next);
			stp_owe_work(c, STP_COST_OF_CONVERSION);
		}
		done++;
	}
}

static void put_quoted(struct stp_context *c, struct stp_sink *sink, const struct stp_string *text,
		       enum syntax syntax)
{
	stp_put_text(sink, "\"");
	put_escaped(c, sink, text, syntax);
	stp_put_text(sink, "\"");
}

/* JSON */

STP_VOID_NATIVE(__json_put, const struct stp_string *text)
{
	struct stp_sink sink = open_value(c);

	stp_put_bytes(&sink, text->text, text->length);
	close_value(c, &sink);
}

STP_VOID_NATIVE(__json_put_string, const struct stp_string *text)
{
	struct stp_sink sink = open_value(c);

	put_quoted(c, &sink, text, JSON_STRING);
	close_value(c, &sink);
}

/* Prometheus. A series is written as far as 'name{a="1",b="2"', and its value then ends it. */

STP_VOID_NATIVE(__prometheus_metric)
{
	if (has_value(c))
		c->state.procfs.metric = (struct stp_metric_state){ .first_bucket = ~0U };
}

STP_VOID_NATIVE(__prometheus_series, const struct stp_string *name)
{
	struct stp_sink sink = open_value(c);

	if (!has_value(c))
		return;
	c->state.procfs.metric.series_start = c->state.procfs.length;
	c->state.procfs.metric.name_length = name->length;
	c->state.procfs.metric.has_labels = 0;
	stp_put_bytes(&sink, name->text, name->length);
	close_value(c, &sink);
}

STP_VOID_NATIVE(__prometheus_label, const struct stp_string *name, const struct stp_string *text,
		stp_s64 needs_quotes)
{
	struct stp_sink sink = open_value(c);

	if (!has_value(c))
		return;
	stp_put_text(&sink, c->state.procfs.metric.has_labels ? "," : "{");
	c->state.procfs.metric.has_labels = 1;
	stp_put_bytes(&sink, name->text, name->length);
	stp_put_text(&sink, "=");
	if (needs_quotes)
		put_quoted(c, &sink, text, PROMETHEUS_LABEL);
	else
		put_escaped(c, &sink, text, PROMETHEUS_QUOTED_ALREADY);
	close_value(c, &sink);
}

static const char *end_of_series(const struct stp_context *c)
{
	return has_value(c) && c->state.procfs.metric.has_labels ? "} " : " ";
}

void stp_metric_number(struct stp_context *c, stp_s64 value)
{
	struct stp_sink sink = open_value(c);

	stp_put_format(&sink, "%s%lld\n", end_of_series(c), value);
	close_value(c, &sink);
}

void stp_metric_text(struct stp_context *c, const struct stp_string *value)
{
	struct stp_sink sink = open_value(c);

	stp_put_text(&sink, end_of_series(c));
	stp_put_bytes(&sink, value->text, value->length);
	stp_put_text(&sink, "\n");
	close_value(c, &sink);
}

/* Histograms */

void stp_metric_survey(struct stp_context *c, const struct stp_aggregate *aggregate,
		       const struct stp_histogram_shape *shape)
{
	struct stp_metric_state *metric = &c->state.procfs.metric;

	if (!has_value(c) || !aggregate || !aggregate->count)
		return;
	metric->first_bucket =
		STP_SMALLER(metric->first_bucket, stp_histogram_index(shape, aggregate->min));
	metric->end_bucket =
		STP_LARGER(metric->end_bucket, stp_histogram_index(shape, aggregate->max) + 1);
}

/* The largest sample that the bucket takes. */
static stp_s64 upper_bound(const struct stp_histogram_shape *shape, stp_u32 bucket)
{
	if (shape->step)
		return (stp_s64)((stp_u64)shape->low + bucket * (stp_u64)shape->step - 1);
	if (bucket >= STP_ZERO_BUCKET)
		return (stp_s64)((1ULL << (bucket - STP_ZERO_BUCKET)) - 1);
	return (stp_s64)(0 - (1ULL << (STP_ZERO_BUCKET - bucket - 1)));
}

/* As it stands in $value. The labels start with their brace, if there are any. */
struct series {
	char *name;
	const char *labels;
	int name_length, labels_length;
};

static void start_line(struct stp_sink *sink, const struct series *series, const char *suffix)
{
	stp_put_bytes(sink, series->name, (stp_size)series->name_length);
	stp_put_text(sink, suffix);
	stp_put_bytes(sink, series->labels, (stp_size)series->labels_length);
}

static void start_bucket(struct stp_sink *sink, const struct series *series)
{
	start_line(sink, series, "_bucket");
	stp_put_text(sink, series->labels_length ? ",le=" : "{le=");
}

/* Whether the text at `*at` starts with these bytes. If so, it moves past them. */
static _Bool skip(const char **at, const char *end, const char *bytes, stp_size length)
{
	if ((stp_size)(end - *at) < length || __builtin_memcmp(*at, bytes, length) != 0)
		return 0;
	*at += length;
	return 1;
}

#define SKIP_LITERAL(at, end, text) skip(at, end, text, sizeof(text) - 1)

/* A second TYPE is an error. The line before may be the script's own, or end another array's. */
static _Bool has_type_already(struct stp_context *c, const struct series *series)
{
	const char *start = c->state.procfs.buffer, *end = series->name, *line = end;
	stp_size name_length = (stp_size)series->name_length;

	while (line > start && (line == end || line[-1] != '\n') && stp_spend_work(c, 1))
		line--;
	if (SKIP_LITERAL(&line, end, "# TYPE "))
		return skip(&line, end, series->name, name_length) && SKIP_LITERAL(&line, end, " ");
	return skip(&line, end, series->name, name_length) &&
	       (SKIP_LITERAL(&line, end, "_count{") || SKIP_LITERAL(&line, end, "_count "));
}

static void put_buckets(struct stp_context *c, struct stp_sink *sink, const struct series *series,
			const struct stp_aggregate *aggregate,
			const struct stp_histogram_shape *shape)
{
	const struct stp_metric_state *metric = &c->state.procfs.metric;
	/* A linear histogram shows all that the script chose. Its last bucket has no bound. */
	stp_u32 first = shape->step ? 0 : metric->first_bucket;
	stp_u32 end = shape->step ? shape->bucket_count - 1
				  : STP_SMALLER(metric->end_bucket, shape->bucket_count);
	stp_s64 samples = 0;

	for (stp_u32 bucket = 0; bucket < end && !sink->was_cut; bucket++) {
		samples += aggregate ? aggregate->buckets[shape->first_bucket + bucket] : 0;
		if (bucket < first)
			continue;
		if (!stp_spend_work(c, COST_OF_LINE + series->name_length + series->labels_length))
			return;
		start_bucket(sink, series);
		stp_put_format(sink, "\"%lld\"} %lld\n", upper_bound(shape, bucket), samples);
	}
}

/* The lines are made after the series' start, which each repeats, and are then moved over it. */
void stp_metric_histogram(struct stp_context *c, const struct stp_aggregate *aggregate,
			  const struct stp_histogram_shape *shape)
{
	struct stp_metric_state *metric = &c->state.procfs.metric;
	struct stp_sink sink = open_value(c);
	const char *lines = sink.at;
	stp_s64 count = aggregate ? aggregate->count : 0;
	struct series series;

	if (!has_value(c) ||
	    (stp_u64)metric->series_start + metric->name_length > c->state.procfs.length)
		return;
	series.name = c->state.procfs.buffer + metric->series_start;
	series.name_length = (int)metric->name_length;
	series.labels = series.name + series.name_length;
	series.labels_length = (int)(lines - series.labels);

	if (!metric->has_type && !has_type_already(c, &series))
		stp_put_format(&sink, "# TYPE %.*s histogram\n", series.name_length, series.name);
	metric->has_type = 1;
	put_buckets(c, &sink, &series, aggregate, shape);
	start_bucket(&sink, &series);
	stp_put_format(&sink, "\"+Inf\"} %lld\n", count);
	start_line(&sink, &series, "_sum");
	stp_put_format(&sink, "%s%lld\n", end_of_series(c), count ? aggregate->sum : 0);
	start_line(&sink, &series, "_count");
	stp_put_format(&sink, "%s%lld\n", end_of_series(c), count);
	stp_owe_work(c, 4 * COST_OF_LINE);

	__builtin_memmove(series.name, lines, (stp_size)(sink.at - lines));
	sink.at -= lines - series.name;
	close_value(c, &sink);
}
