// SPDX-License-Identifier: GPL-2.0
/* Python's frames, in the stack store and as text. */
#include "../core/internal.h"
#include "../core/stack_store.h"
#include "stacks.h"

const struct stp_stack_node *stp_push_source_frame(struct stp_context *c,
						   const struct stp_stack_node *caller,
						   const struct stp_source_frame *frame)
{
	const struct stp_stack_node *texts = STP_NULL;

	/* From the end, in whole words there, so that the functions of one file share its name. */
	for (stp_u32 end = frame->length; end;) {
		stp_u32 bytes = STP_SMALLER(end, (stp_u32)sizeof(stp_u64));
		stp_u64 letters = ~0ULL;

		end -= bytes;
		__builtin_memcpy(&letters, frame->texts + end, bytes);
		texts = stp_push_frame(c, texts, STP_FRAME_LETTERS, letters);
		if (!texts)
			return STP_NULL;
	}
	return stp_push_frame(c, caller, STP_SOURCE_KIND(frame->line), (stp_size)texts);
}

void stp_put_source_texts(struct stp_sink *sink, const struct stp_stack_node *node)
{
	for (node = (const void *)node->offset; node; node = node->caller) {
		const char *letters = (const char *)&node->offset;
		stp_size bytes = sizeof(node->offset);

		/* No UTF-8 has the byte that pads. */
		while (bytes && letters[bytes - 1] == (char)0xff)
			bytes--;
		stp_put_bytes(sink, letters, bytes);
	}
}

void stp_put_source_frame(struct stp_sink *sink, const struct stp_source_frame *frame)
{
	const char *name = frame->texts;
	const char *file = name + stp_text_length(name, STP_SOURCE_NAME_BYTES) + 1;

	if (*name)
		stp_put_format(sink, "%s (%s:%u)", name, file, frame->line);
	else
		stp_put_text(sink, "[unknown]");
}

static void put_python_stack(struct stp_context *c, struct stp_sink *sink)
{
	struct stp_source_stack stack = stp_source_stack(c);

	for (stp_u32 i = 0; i < stack.count && stp_sink_takes_more(c, sink); i++) {
		stp_put_source_frame(sink, stp_source_frame(c, i));
		stp_put_text(sink, "\n");
	}
}

STP_STRING_NATIVE(py_backtrace)
{
	struct stp_sink sink = stp_sink_for_string(result);

	put_python_stack(c, &sink);
	stp_sink_finish_string(&sink, result);
}

STP_VOID_NATIVE(print_py_backtrace)
{
	struct stp_sink sink = stp_sink_for_output(c);

	put_python_stack(c, &sink);
	stp_sink_finish_output(&sink);
}
