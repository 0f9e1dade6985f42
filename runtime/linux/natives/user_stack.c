// SPDX-License-Identifier: GPL-2.0
/* User stacks, and the names and lines of user addresses. */
#include <linux/ctype.h>

#include "../userspace/mappings.h"
#include "../userspace/unwind.h"
#include "core/native.h"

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

/* An address that was cut short would name some other place, so it is left out. */
STP_STRING_NATIVE(ucallers, stp_s64 deepest)
{
	const struct stp_user_stack *stack = stp_user_stack(c);
	struct stp_sink sink = stp_sink_for_string(result);

	for (u32 i = 0; i < stack->count && (deepest < 0 || i <= deepest); i++) {
		ptrdiff_t digits = DIV_ROUND_UP(fls64(stack->frames[i]), 4);

		if (sink.end - sink.at < digits + (i ? 3 : 2))
			break;
		stp_put_format(&sink, i ? " %#lx" : "%#lx", stack->frames[i]);
	}
	stp_sink_finish_string(&sink, result);
}

/* Symbols */

/* What is known about an address. The image and the symbol may be NULL. */
struct location {
	unsigned long address;
	const struct stp_image *image;
	u64 place;
	const struct stp_symbol_row *symbol;
};

static struct location locate(struct stp_context *c, unsigned long address)
{
	struct location location = { .address = address };
	struct stp_mapping mapping = {};

	if (stp_find_any_mapping(c, address, &mapping)) {
		location.image = mapping.image;
		location.place = stp_place_in(&mapping, address);
		location.symbol = stp_find_symbol(location.image, location.place);
	}
	/* A call that never returns may be its function's last instruction. */
	if (location.image && !location.symbol)
		location.symbol = stp_find_symbol(location.image, location.place - 1);
	return location;
}

static const char *symbol_name(const struct location *location)
{
	return stp_image_text(location->image, location->symbol->name);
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
			       location->place - symbol->place);
	else
		stp_put_format(sink, "0x%lx", location->address);
	if (symbol && layout >= WITH_SIZE)
		stp_put_format(sink, "/0x%x", symbol->size);
	if (!location->image || layout < WITH_IMAGE)
		return;
	stp_put_format(sink, " [%s", stp_image_name(location->image));
	if (!symbol)
		stp_put_format(sink, "+0x%llx", location->place);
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

	if (location.image)
		stp_string_set(result, stp_image_name(location.image));
	else
		stp_fail(c, "address 0x%llx is not in any program or library", address);
}

/* The address that probefunc() names in user space; 0 if the hit is in the kernel. */
STP_LONG_NATIVE(__probed_user_address)
{
	if (c->site->family == STP_FAMILY_UPROBE)
		return c->state.code.address;
	return c->regs && user_mode(c->regs) ? stp_user_address(c) : 0;
}

STP_STRING_NATIVE(__user_source, stp_s64 address, stp_s64 wants_file, stp_s64 wants_line)
{
	struct location location = locate(c, address);
	const struct stp_line_row *row = stp_find_line(location.image, location.place);

	if (!row)
		stp_string_format(result, "0x%llx", address);
	else if (!wants_file)
		stp_string_format(result, "%u", row->line);
	else if (!wants_line)
		stp_string_set(result, stp_image_text(location.image, row->file_name));
	else
		stp_string_format(result, "%s:%u", stp_image_text(location.image, row->file_name),
				  row->line);
}

/* Backtraces */

static void put_frame(struct stp_context *c, struct stp_sink *sink, unsigned long address,
		      bool is_return_address, enum layout layout)
{
	struct location location = locate(c, address);
	const struct stp_line_row *row = NULL;

	if (layout >= WITH_ADDRESS)
		stp_put_format(sink, " 0x%lx : ", address);
	put_location(sink, &location, layout);
	if (layout == WITH_LINE)
		row = stp_find_line(location.image, location.place - is_return_address);
	if (row)
		stp_put_format(sink, " at %s:%u", stp_image_text(location.image, row->file_name),
			       row->line);
	stp_put_text(sink, "\n");
}

static void put_stack(struct stp_context *c, struct stp_sink *sink,
		      const struct stp_user_stack *stack, enum layout layout)
{
	for (u32 i = 0; i < stack->count; i++)
		put_frame(c, sink, stack->frames[i], i > 0, layout);
}

static void print_stack(struct stp_context *c, const struct stp_user_stack *stack,
			enum layout layout)
{
	struct stp_sink sink = stp_sink_for_output(c);

	put_stack(c, &sink, stack, layout);
	stp_sink_finish_output(&sink);
}

/* With a `pc` of 0 it starts from the thread's own registers. */
static const struct stp_user_stack *stack_from(struct stp_context *c, stp_s64 pc, stp_s64 sp,
					       stp_s64 fp)
{
	return pc ? stp_user_stack_from(c, pc, sp, fp) : stp_user_stack(c);
}

STP_VOID_NATIVE(__print_user_stack, stp_s64 pc, stp_s64 sp, stp_s64 fp)
{
	print_stack(c, stack_from(c, pc, sp, fp), WITH_ADDRESS);
}

STP_VOID_NATIVE(__print_user_stack_lines, stp_s64 pc, stp_s64 sp, stp_s64 fp)
{
	print_stack(c, stack_from(c, pc, sp, fp), WITH_LINE);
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

/* `text` holds hexadecimal addresses, with spaces between. */
static void put_saved_stack(struct stp_context *c, struct stp_sink *sink, const char *text,
			    enum layout layout)
{
	for (text = skip_spaces(text); *text; text = skip_spaces(text + strcspn(text, " \t\n")))
		put_frame(c, sink, simple_strtoull(text, NULL, 16), false, layout);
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
