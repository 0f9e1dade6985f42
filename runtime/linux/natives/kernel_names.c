// SPDX-License-Identifier: GPL-2.0
/* The kernel's stack and symbols as text. BPF compiles this too, so it has no kernel headers. */
#include "stacks/kernel_names.h"
#include "core/internal.h"
#include "core/native.h"

/* 0 beyond the last frame. */
STP_LONG_NATIVE(__stack_address, stp_s64 level)
{
	struct stp_kernel_stack stack = stp_kernel_stack(c);

	return level >= 0 && level < stack.count ? stack.frames[level] : 0;
}

/* Symbols */

/* Ends `text` at the first `mark`, and gives what follows. NULL if there is none, or no text. */
static char *split_at(char *text, char mark)
{
	for (; text && *text; text++) {
		if (*text == mark) {
			*text = '\0';
			return text + 1;
		}
	}
	return STP_NULL;
}

_Bool stp_find_kernel_symbol(struct stp_context *c, unsigned long address,
			     struct stp_kernel_symbol *symbol)
{
	char *name = stp_kernel_symbol_text(c, address);
	char *offset = split_at(name, '+');
	char *size = split_at(offset, '/');
	char *module = split_at(size, ' ');

	split_at(module, ']');
	*symbol = (struct stp_kernel_symbol){ name, offset, size, module ? module + 1 : "kernel" };
	return size;
}

const char *stp_kernel_function_at(struct stp_context *c, unsigned long address)
{
	struct stp_kernel_symbol symbol;

	return stp_find_kernel_symbol(c, address, &symbol) ? symbol.name : STP_NULL;
}

enum detail {
	NAME_ONLY,
	WITH_OFFSET,
	WITH_SIZE
};

static void put_symbol(struct stp_context *c, struct stp_sink *sink, unsigned long address,
		       enum detail detail)
{
	struct stp_kernel_symbol symbol;

	if (!stp_find_kernel_symbol(c, address, &symbol))
		stp_put_format(sink, "0x%lx", address);
	else if (detail == NAME_ONLY)
		stp_put_text(sink, symbol.name);
	else if (detail == WITH_OFFSET)
		stp_put_format(sink, "%s+%s [%s]", symbol.name, symbol.offset, symbol.module);
	else
		stp_put_format(sink, "%s+%s/%s [%s]", symbol.name, symbol.offset, symbol.size,
			       symbol.module);
}

static void set_to_symbol(struct stp_context *c, struct stp_string *result, unsigned long address,
			  enum detail detail)
{
	struct stp_sink sink = stp_sink_for_string(result);

	put_symbol(c, &sink, address, detail);
	stp_sink_finish_string(&sink, result);
}

STP_STRING_NATIVE(symname, stp_s64 address)
{
	set_to_symbol(c, result, address, NAME_ONLY);
}

STP_STRING_NATIVE(symdata, stp_s64 address)
{
	set_to_symbol(c, result, address, WITH_SIZE);
}

STP_STRING_NATIVE(modname, stp_s64 address)
{
	struct stp_kernel_symbol symbol;

	if (stp_find_kernel_symbol(c, address, &symbol))
		stp_string_set(result, symbol.module);
	else
		stp_fail(c, "address 0x%llx is not in the kernel or any module", address);
}

STP_STRING_NATIVE(probemod)
{
	const struct stp_site *site = c->site;
	const char *module = STP_NULL;
	struct stp_kernel_symbol symbol;

	if (site->family == STP_FAMILY_TRACEPOINT)
		module = site->tracepoint.module ?: "kernel";
	else if (site->family == STP_FAMILY_KPROBE &&
		 stp_find_kernel_symbol(c, c->state.code.address, &symbol))
		module = symbol.module;
	if (module)
		stp_string_set(result, module);
	else
		stp_fail(c, "%s is not in the kernel or any module", site->point);
}

/* Backtraces */

enum layout {
	BRIEF,
	FULL,
	FULL_INDENTED
};

static void put_frame(struct stp_context *c, struct stp_sink *sink, unsigned long address,
		      enum layout layout)
{
	if (layout != BRIEF)
		stp_put_format(sink, layout == FULL ? "0x%lx : " : " 0x%lx : ", address);
	put_symbol(c, sink, address, layout == BRIEF ? WITH_OFFSET : WITH_SIZE);
}

void stp_put_kernel_frame(struct stp_context *c, struct stp_sink *sink, unsigned long address)
{
	put_frame(c, sink, address, FULL_INDENTED);
}

static void put_current_stack(struct stp_context *c, struct stp_sink *sink, enum layout layout)
{
	struct stp_kernel_stack stack = stp_kernel_stack(c);

	for (stp_u32 i = 0; i < stack.count && stp_sink_takes_more(c, sink); i++) {
		put_frame(c, sink, stack.frames[i], layout);
		stp_put_text(sink, "\n");
	}
}

static _Bool is_space(char character)
{
	return character == ' ' || (character >= '\t' && character <= '\r');
}

/* `text` holds hexadecimal addresses, with spaces between. */
static void put_saved_stack(struct stp_context *c, struct stp_sink *sink, const char *text,
			    enum layout layout)
{
	stp_owe_work(c,
		     (stp_s64)stp_text_length(text, STP_NO_LIMIT) * 4 * STP_COST_OF_SCANNED_BYTE);
	for (;;) {
		const char *digits;

		while (is_space(*text))
			text++;
		if (!*text || !stp_sink_takes_more(c, sink))
			return;
		digits = text;
		while (*text && !is_space(*text))
			text++;
		stp_owe_work(c, 2 * STP_COST_OF_CONVERSION);
		put_frame(c, sink, stp_parse_number(&digits, 16), layout);
		stp_put_text(sink, "\n");
	}
}

STP_VOID_NATIVE(print_backtrace)
{
	struct stp_sink sink = stp_sink_for_output(c);

	put_current_stack(c, &sink, FULL_INDENTED);
	stp_sink_finish_output(&sink);
}

STP_STRING_NATIVE(sprint_backtrace)
{
	struct stp_sink sink = stp_sink_for_string(result);

	put_current_stack(c, &sink, BRIEF);
	stp_sink_finish_string(&sink, result);
}

STP_VOID_NATIVE(print_syms, const struct stp_string *stack)
{
	struct stp_sink sink = stp_sink_for_output(c);

	put_saved_stack(c, &sink, stack->text, FULL_INDENTED);
	stp_sink_finish_output(&sink);
}

STP_STRING_NATIVE(__sprint_stack, const struct stp_string *stack, stp_s64 is_brief)
{
	struct stp_sink sink = stp_sink_for_string(result);

	put_saved_stack(c, &sink, stack->text, is_brief ? BRIEF : FULL);
	stp_sink_finish_string(&sink, result);
}
