// SPDX-License-Identifier: GPL-2.0
/* A script's globals: their memory, name=value settings, and the report at exit. */
#include "map.h"
#include "records.h"
#include "supply.h"

static _Bool is_allocated(const struct stp_global *global)
{
	return global->storage && (global->key_count || global->kind == STP_AGGREGATE);
}

static void **slot_of(const struct stp_global *global)
{
	return global->storage;
}

static void *create(const struct stp_global *global)
{
	struct stp_aggregate *aggregate;

	if (global->key_count)
		return stp_map_create(global);
	aggregate = stp_platform_allocate(stp_aggregate_bytes(global));
	if (aggregate)
		stp_aggregate_clear(aggregate, global);
	return aggregate;
}

_Bool stp_globals_create(void)
{
	stp_supply_create();
	for (stp_u32 i = 0; i < stp_script.global_count; i++) {
		const struct stp_global *global = &stp_script.globals[i];

		if (!is_allocated(global))
			continue;
		*slot_of(global) = create(global);
		if (!*slot_of(global)) {
			stp_report_error("there is no memory for the %u elements of '%s' (%s)",
					 global->key_count ? global->capacity : 1, global->name,
					 "lower its size, -DMAXMAPENTRIES or -DMAXSTRINGLEN");
			return 0;
		}
	}
	return 1;
}

void stp_globals_destroy(void)
{
	for (stp_u32 i = 0; i < stp_script.global_count; i++) {
		const struct stp_global *global = &stp_script.globals[i];

		if (!is_allocated(global) || !*slot_of(global))
			continue;
		if (global->key_count)
			stp_map_destroy(*slot_of(global));
		else
			stp_platform_free(*slot_of(global));
		*slot_of(global) = STP_NULL;
	}
	stp_supply_destroy();
}

stp_size stp_count_elements(void)
{
	stp_size count = 0;

	for (stp_u32 i = 0; i < stp_script.global_count; i++) {
		const struct stp_global *global = &stp_script.globals[i];

		if (global->key_count)
			count += stp_map_count(*slot_of(global)) + stp_count_in_slots(global);
	}
	return count;
}

_Bool stp_set_global(const struct stp_global *global, const char *text)
{
	const char *end = text;
	stp_s64 value;

	if (is_allocated(global) || !text)
		return 0;
	if (global->kind == STP_STRING) {
		stp_string_set(global->storage, text);
		return 1;
	}
	value = stp_parse_number(&end, 0);
	if (end == text || *end)
		return 0;
	*(stp_s64 *)global->storage = value;
	return 1;
}

static void put_value(struct stp_sink *sink, enum stp_value_kind kind, const void *value)
{
	const struct stp_aggregate *samples = value;

	if (kind == STP_LONG)
		stp_put_format(sink, "=%lld\n", *(const stp_s64 *)value);
	else if (kind == STP_STRING)
		stp_put_format(sink, "=\"%s\"\n", ((const struct stp_string *)value)->text);
	else if (!samples->count)
		stp_put_text(sink, " @count=0\n");
	else
		stp_put_format(sink, " @count=%lld @min=%lld @max=%lld @sum=%lld @avg=%lld\n",
			       samples->count, samples->min, samples->max, samples->sum,
			       stp_aggregate_statistic(samples, STP_AVERAGE));
}

static void put_element(struct stp_sink *sink, const struct stp_cursor *cursor, const void *value)
{
	const struct stp_global *global = cursor->map->global;

	stp_put_text(sink, global->name);
	for (stp_u32 i = 0; i < global->key_count; i++) {
		union stp_value key = stp_cursor_key(cursor, i);

		stp_put_text(sink, i ? "," : "[");
		if ((global->string_keys >> i) & 1)
			stp_put_format(sink, "\"%s\"", key.string->text);
		else
			stp_put_format(sink, "%lld", key.number);
	}
	stp_put_text(sink, "]");
	put_value(sink, global->kind,
		  global->kind == STP_STRING ? stp_element_string(value) : value);
}

void stp_print_element(struct stp_context *c, const struct stp_cursor *cursor, const void *value)
{
	const struct stp_global *global = cursor->map->global;
	/* An aggregate shows five numbers. */
	stp_u32 conversions = global->key_count + (global->kind == STP_AGGREGATE ? 5 : 1);
	struct stp_sink sink;

	if (!stp_spend_work(c, conversions * STP_COST_OF_CONVERSION))
		return;
	/* What was printed earlier must come before a record. */
	if (stp_record_form == STP_FORM_ALL) {
		stp_flush(c);
		stp_record_global(c, global, value);
		return;
	}
	sink = stp_sink_for_output(c);
	put_element(&sink, cursor, value);
	stp_sink_finish_output(&sink);
}

static void put_elements(struct stp_context *c, struct stp_sink *sink,
			 const struct stp_global *global)
{
	struct stp_cursor cursor = { .map = *slot_of(global),
				     .column = STP_BY_VALUE,
				     .descending = 1,
				     .statistic = STP_COUNT,
				     .limit = STP_NO_LIMIT };

	for (void *value; (value = stp_cursor_next(c, &cursor));) {
		stp_spend_actions(c, 1);
		if (stp_record_form == STP_FORM_ALL)
			stp_record_global(c, global, value);
		else
			put_element(sink, &cursor, value);
	}
}

void stp_report_global(struct stp_context *c, const void *argument)
{
	const struct stp_global *global = argument;
	const void *value = is_allocated(global) ? *slot_of(global) : global->storage;
	struct stp_sink sink = stp_sink_for_output(c);

	stp_lift_budget(c);
	if (global->key_count) {
		put_elements(c, &sink, global);
	} else if (stp_record_form == STP_FORM_ALL) {
		stp_record_global(c, global, value);
	} else {
		stp_put_text(&sink, global->name);
		put_value(&sink, global->kind, value);
	}
	stp_sink_finish_output(&sink);
	stp_flush(c);
}
