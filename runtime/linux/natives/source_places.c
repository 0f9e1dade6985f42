// SPDX-License-Identifier: GPL-2.0
/* The source files and lines of the kernel's code. */
#include "../frame.h"
#include "../source_lines.h"
#include "core/native.h"
#include "stacks/kernel_names.h"

static bool find_line(struct stp_context *c, unsigned long address, struct stp_source_line *found)
{
	struct stp_kernel_symbol symbol;

	stp_owe_work(c, STP_COST_OF_SYMBOL);
	if (stp_find_source_line(address, found))
		return true;
	if (stp_find_kernel_symbol(c, address, &symbol))
		stp_check_lines_of_module(symbol.module);
	return false;
}

#define SOURCE_NATIVE(name, ...)                                                                   \
	STP_STRING_NATIVE(name, stp_s64 address)                                                   \
	{                                                                                          \
		struct stp_source_line source;                                                     \
                                                                                                   \
		if (find_line(c, address, &source))                                                \
			stp_string_format(result, __VA_ARGS__);                                    \
		else                                                                               \
			stp_string_format(result, "0x%llx", address);                              \
	}

SOURCE_NATIVE(symfile, "%s", source.file)
SOURCE_NATIVE(symline, "%u", source.line)
SOURCE_NATIVE(symfileline, "%s:%u", source.file, source.line)

STP_VOID_NATIVE(print_backtrace_fileline)
{
	struct stp_kernel_stack stack = stp_kernel_stack(c);
	struct stp_sink sink = stp_sink_for_output(c);
	struct stp_source_line source;

	for (u32 i = 0; i < stack.count && stp_sink_takes_more(c, &sink); i++) {
		bool is_return_address = i > 0 || !c->regs;

		stp_put_kernel_frame(c, &sink, stack.frames[i]);
		if (find_line(c, stack.frames[i] - is_return_address, &source))
			stp_put_format(&sink, " at %s:%u", source.file, source.line);
		stp_put_text(&sink, "\n");
	}
	stp_sink_finish_output(&sink);
}
