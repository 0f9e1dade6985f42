// SPDX-License-Identifier: GPL-2.0
/* User stacks, and the names and lines of user addresses. */
#include "../core/internal.h"
#include "../core/native.h"
#include "stacks.h"

STP_LONG_NATIVE(uaddr)
{
	return stp_user_address(c);
}

/* 0 beyond the last frame. */
STP_LONG_NATIVE(__user_stack_address, stp_s64 level)
{
	const struct stp_user_stack *stack = stp_user_stack(c);

	return level >= 0 && level < stack->count ? stack->frames[level] : 0;
}

/* Symbols */

/* What is known about an address. The place may be empty, and the symbol NULL. */
struct location {
	unsigned long address;
	struct stp_user_place place;
	const struct stp_symbol_row *symbol;
};

static struct location locate(struct stp_context *c, unsigned long address)
{
	struct location location = { .address = address };
	const struct stp_user_place *place = &location.place;

	stp_owe_work(c, STP_COST_OF_SYMBOL);
	if (!stp_find_user_place(c, address, &location.place))
		return location;
	location.symbol = stp_find_symbol(place->tables, place->offset);
	/* A call that never returns may be its function's last instruction. */
	if (!location.symbol)
		location.symbol = stp_find_symbol(place->tables, place->offset - 1);
	if (!location.symbol && place->is_generated)
		location.place.image_name = STP_NULL;
	return location;
}

static const char *symbol_name(const struct location *location)
{
	return stp_image_text(location->place.tables, location->symbol->name);
}

enum layout {
	NAME_AND_OFFSET,
	WITH_IMAGE,
	WITH_SIZE,
	WITH_ADDRESS,
	WITH_LINE,
};

static void put_location(struct stp_sink *sink, const struct location *location, enum layout layout)
{
	const struct stp_symbol_row *symbol = location->symbol;

	if (symbol)
		stp_put_format(sink, "%s+0x%llx", symbol_name(location),
			       location->place.offset - symbol->place);
	else
		stp_put_format(sink, "0x%lx", location->address);
	if (symbol && layout >= WITH_SIZE)
		stp_put_format(sink, "/0x%x", symbol->size);
	if (!location->place.image_name || layout < WITH_IMAGE)
		return;
	stp_put_format(sink, " [%s", location->place.image_name);
	if (!symbol)
		stp_put_format(sink, "+0x%llx", location->place.offset);
	stp_put_text(sink, "]");
}

STP_STRING_NATIVE(usymname, stp_s64 address)
{
	struct location location = locate(c, address);

	if (location.symbol)
		stp_string_set(result, symbol_name(&location));
	else
		stp_string_format(result, "0x%llx", address);
}

/* As usymname(), but a function with no symbol has the name that it has in a stack. */
STP_STRING_NATIVE(__user_frame_name, stp_s64 address)
{
	struct location location = locate(c, address);
	struct stp_symbol_row unnamed;

	if (stp_find_unnamed_function(location.place.tables, location.place.offset, &unnamed))
		location.symbol = &unnamed;
	if (location.symbol)
		stp_string_set(result, symbol_name(&location));
	else
		stp_string_format(result, "0x%llx", address);
}

STP_STRING_NATIVE(usymdata, stp_s64 address)
{
	struct location location = locate(c, address);
	struct stp_sink sink = stp_sink_for_string(result);

	put_location(&sink, &location, WITH_SIZE);
	stp_sink_finish_string(&sink, result);
}

STP_STRING_NATIVE(umodname, stp_s64 address)
{
	struct location location = locate(c, address);

	if (location.place.image_name)
		stp_string_set(result, location.place.image_name);
	else
		stp_fail(c, "address 0x%llx is not in any program or library", address);
}

STP_STRING_NATIVE(__user_source, stp_s64 address, stp_s64 wants_file, stp_s64 wants_line)
{
	struct location location = locate(c, address);
	const struct stp_line_row *row =
		stp_find_line(location.place.tables, location.place.offset);

	if (!row)
		stp_string_format(result, "0x%llx", address);
	else if (!wants_file)
		stp_string_format(result, "%u", row->line);
	else if (!wants_line)
		stp_string_set(result, stp_image_text(location.place.tables, row->file_name));
	else
		stp_string_format(result, "%s:%u",
				  stp_image_text(location.place.tables, row->file_name), row->line);
}

/* Backtraces */

static void put_frame(struct stp_context *c, struct stp_sink *sink, unsigned long address,
		      _Bool is_return_address, enum layout layout)
{
	struct location location = locate(c, address);
	const struct stp_line_row *row = STP_NULL;
	struct stp_symbol_row unnamed;

	/* The next function may start right after a call that never returns. */
	if (is_return_address && location.symbol && location.symbol->place == location.place.offset)
		location.symbol = stp_find_symbol(location.place.tables, location.place.offset - 1)
					  ?: location.symbol;
	if (stp_find_unnamed_function(location.place.tables,
				      location.place.offset - is_return_address, &unnamed) ||
	    (!location.symbol &&
	     stp_find_unnamed_function(location.place.tables, location.place.offset, &unnamed)))
		location.symbol = &unnamed;
	if (layout >= WITH_ADDRESS)
		stp_put_format(sink, " 0x%lx : ", address);
	put_location(sink, &location, layout);
	if (layout == WITH_LINE)
		row = stp_find_line(location.place.tables,
				    location.place.offset - is_return_address);
	if (row)
		stp_put_format(sink, " at %s:%u",
			       stp_image_text(location.place.tables, row->file_name), row->line);
	stp_put_text(sink, "\n");
}

static void put_stack(struct stp_context *c, struct stp_sink *sink,
		      const struct stp_user_stack *stack, enum layout layout)
{
	struct stp_source_stack sources = { 0 };
	stp_u32 source = 0;

	if (c->cached & STP_CACHED_USER_STACK)
		sources = stp_source_stack(c);
	for (stp_u32 i = 0; i <= stack->count && stp_sink_takes_more(c, sink); i++) {
		while (source < sources.count && sources.levels[source] <= i &&
		       stp_sink_takes_more(c, sink)) {
			stp_put_text(sink, layout >= WITH_ADDRESS ? " python : " : "");
			stp_put_source_frame(sink, stp_source_frame(c, source++));
			stp_put_text(sink, "\n");
		}
		if (i < stack->count)
			put_frame(c, sink, stack->frames[i], i > 0, layout);
	}
}

static void print_stack(struct stp_context *c, const struct stp_user_stack *stack,
			enum layout layout)
{
	struct stp_sink sink = stp_sink_for_output(c);

	put_stack(c, &sink, stack, layout);
	stp_sink_finish_output(&sink);
}

void stp_print_user_stack(struct stp_context *c, const struct stp_user_stack *stack,
			  _Bool with_lines)
{
	print_stack(c, stack, with_lines ? WITH_LINE : WITH_ADDRESS);
}

STP_VOID_NATIVE(__print_own_stack)
{
	print_stack(c, stp_user_stack(c), WITH_ADDRESS);
}

STP_VOID_NATIVE(__print_own_stack_lines)
{
	print_stack(c, stp_user_stack(c), WITH_LINE);
}

STP_VOID_NATIVE(print_ubacktrace_brief)
{
	print_stack(c, stp_user_stack(c), NAME_AND_OFFSET);
}

STP_STRING_NATIVE(sprint_ubacktrace)
{
	struct stp_sink sink = stp_sink_for_string(result);

	put_stack(c, &sink, stp_user_stack(c), WITH_IMAGE);
	stp_sink_finish_string(&sink, result);
}

static _Bool is_space(char character)
{
	return character == ' ' || character == '\t' || character == '\n';
}

/* `text` holds hexadecimal addresses, with spaces between. */
static void put_saved_stack(struct stp_context *c, struct stp_sink *sink, const char *text,
			    enum layout layout)
{
	while (*text && stp_sink_takes_more(c, sink)) {
		const char *digits = text;

		while (*text && !is_space(*text))
			text++;
		stp_owe_work(c, (text - digits + 1) * 2 * STP_COST_OF_SCANNED_BYTE);
		if (text == digits)
			text++;
		else
			put_frame(c, sink, stp_parse_number(&digits, 16), 0, layout);
	}
}

STP_VOID_NATIVE(print_usyms, const struct stp_string *stack)
{
	struct stp_sink sink = stp_sink_for_output(c);

	put_saved_stack(c, &sink, stack->text, WITH_ADDRESS);
	stp_sink_finish_output(&sink);
}

STP_STRING_NATIVE(sprint_usyms, const struct stp_string *stack)
{
	struct stp_sink sink = stp_sink_for_string(result);

	put_saved_stack(c, &sink, stack->text, WITH_IMAGE);
	stp_sink_finish_string(&sink, result);
}
