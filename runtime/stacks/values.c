// SPDX-License-Identifier: GPL-2.0
/* Stacks as numbers, which mean the same in every process, and their records for staprun. */
#include "../abi/stack_records.h"
#include "../core/internal.h"
#include "../core/stack_store.h"
#include "stacks.h"

struct builder {
	struct stp_context *c;
	const struct stp_stack_node *innermost;
};

static void push(struct builder *stack, stp_u64 file, stp_u64 offset)
{
	if (!stack->c->last_error)
		stack->innermost = stp_push_frame(stack->c, stack->innermost, file, offset);
}

/* A return address may lie past the end of the function that made the call. */
static unsigned long inside_frame(const unsigned long *frames, stp_u32 level)
{
	return frames[level] - (level > 0);
}

/* Those of the first `*left` that lie outside the native frames below `level`. */
static void push_source_frames(struct builder *stack, const stp_u32 *levels, stp_u32 *left,
			       stp_u32 level)
{
	struct stp_context *c = stack->c;

	while (*left && levels[*left - 1] >= level && !c->last_error && stp_spend_work(c, 0))
		stack->innermost =
			stp_push_source_frame(c, stack->innermost, stp_source_frame(c, --*left));
}

static void push_user_frames(struct builder *stack)
{
	const struct stp_user_stack *user = stp_user_stack(stack->c);
	struct stp_source_stack sources = stp_source_stack(stack->c);

	if (user->is_cut || sources.is_cut)
		push(stack, STP_FRAME_CUT, 0);
	push_source_frames(stack, sources.levels, &sources.count, user->count);
	for (stp_u32 level = user->count; level-- > 0;) {
		struct stp_user_place place = { 0 };

		stp_find_user_place(stack->c, inside_frame(user->frames, level), &place);
		push(stack, place.key ?: STP_FRAME_UNKNOWN, place.key ? place.offset : 0);
		push_source_frames(stack, sources.levels, &sources.count, level);
	}
}

static void push_kernel_frames(struct builder *stack)
{
	struct stp_kernel_stack kernel = stp_kernel_stack(stack->c);

	if (kernel.is_cut)
		push(stack, STP_FRAME_CUT, 0);
	for (stp_u32 level = kernel.count; level-- > 0;)
		push(stack, STP_FRAME_KERNEL, inside_frame(kernel.frames, level));
}

static stp_s64 id_of(const struct builder *stack)
{
	return stack->innermost ? (stp_s64)stack->innermost->id : 0;
}

STP_LONG_NATIVE(kernel_stack_id)
{
	struct builder stack = { c };

	push_kernel_frames(&stack);
	return id_of(&stack);
}

STP_LONG_NATIVE(user_stack_id)
{
	struct builder stack = { c };

	push_user_frames(&stack);
	return id_of(&stack);
}

STP_LONG_NATIVE(user_stack_is_cut)
{
	return stp_user_stack(c)->is_cut;
}

STP_LONG_NATIVE(stack_id)
{
	struct builder stack = { c };

	push_user_frames(&stack);
	push_kernel_frames(&stack);
	return id_of(&stack);
}

/* Records */

#define FILES_REMEMBERED 8
#define TRACEPOINT_GLUE "__traceiter_"
#define LONGEST_UNIT 64U

struct record {
	struct stp_sink sink;
	stp_u64 file;
	/* Their paths are in the record already. */
	stp_u64 files[FILES_REMEMBERED];
	stp_size file_count;
};

static void put_entry(struct record *record, enum stp_stack_entry kind, const stp_u64 *number,
		      const char *text)
{
	stp_put_repeated(&record->sink, (char)kind, 1);
	if (number)
		stp_put_bytes(&record->sink, (const char *)number, sizeof(*number));
	if (text)
		stp_put_bytes(&record->sink, text, stp_text_length(text, STP_NO_LIMIT) + 1);
}

static void choose_file(struct stp_context *c, struct record *record, stp_u64 key)
{
	_Bool is_known = 0;

	if (record->file == key)
		return;
	for (stp_size i = 0; i < FILES_REMEMBERED; i++)
		is_known = is_known || record->files[i] == key;
	if (!is_known)
		record->files[record->file_count++ % FILES_REMEMBERED] = key;
	record->file = key;
	put_entry(record, STP_ENTRY_FILE, &key, is_known ? "" : stp_path_of_key(c, key));
}

static void put_frame_entry(struct stp_context *c, struct record *record,
			    const struct stp_stack_node *node)
{
	const char *name =
		node->file == STP_FRAME_KERNEL ? stp_kernel_function_at(c, node->offset) : STP_NULL;

	/* The kernel's way from a tracepoint to its handlers. */
	if (name && !__builtin_strncmp(name, TRACEPOINT_GLUE, sizeof(TRACEPOINT_GLUE) - 1))
		return;
	if (node->file == STP_VDSO_KEY || node->file & STP_KEY_BIT) {
		choose_file(c, record, node->file);
		put_entry(record, STP_ENTRY_OFFSET, &node->offset, STP_NULL);
	} else if (STP_IS_SOURCE_KIND(node->file)) {
		put_entry(record, STP_ENTRY_SOURCE, &(const stp_u64){ node->file >> 32 }, STP_NULL);
		stp_put_source_texts(&record->sink, node);
	} else if (name) {
		put_entry(record, STP_ENTRY_NAME, STP_NULL, name);
	} else {
		put_entry(record, node->file == STP_FRAME_CUT ? STP_ENTRY_CUT : STP_ENTRY_UNKNOWN,
			  STP_NULL, STP_NULL);
	}
}

static void put_unit(struct record *record, const struct stp_string *unit)
{
	if (unit->length > LONGEST_UNIT)
		stp_count_cut();
	stp_put_repeated(&record->sink, STP_ENTRY_UNIT, 1);
	stp_put_bytes(&record->sink, unit->text, STP_SMALLER(unit->length, LONGEST_UNIT));
	stp_put_repeated(&record->sink, '\0', 1);
}

/* `unit` may be NULL. */
static void send_stack(struct stp_context *c, const struct stp_string *label, stp_s64 id,
		       stp_s64 count, const struct stp_string *unit)
{
	const struct stp_stack_node *node = stp_find_stack(c, (stp_u64)id);
	stp_size label_length = STP_SMALLER(label->length, STP_PRINT_BYTES / 2);
	/* The last byte is kept for the mark of a stack that does not fit. */
	struct record record = { { .at = c->print_start, .end = c->print_end - 1 } };

	if (id && (!node || node->file == STP_FRAME_WORD || node->file == STP_FRAME_LETTERS)) {
		stp_fail(c, "%lld is no stack; print_folded() takes what stack_id() gave", id);
		return;
	}
	if (label_length < label->length)
		stp_count_cut();
	stp_flush(c);
	stp_put_bytes(&record.sink, (const char[]){ '\0', STP_MARKED_STACK }, 2);
	stp_put_bytes(&record.sink, (const char *)&count, sizeof(count));
	stp_put_bytes(&record.sink, label->text, label_length);
	stp_put_repeated(&record.sink, '\0', 1);
	if (unit && unit->length)
		put_unit(&record, unit);
	for (; node && !record.sink.was_cut; node = node->caller) {
		char *start = record.sink.at;

		put_frame_entry(c, &record, node);
		if (!stp_spend_work(c, STP_COST_OF_FAR_CACHE_MISS +
					       (record.sink.at - start) * STP_COST_OF_WRITTEN_BYTE))
			return;
		if (record.sink.was_cut) {
			*start = STP_ENTRY_CUT;
			record.sink.at = start + 1;
		}
	}
	stp_platform_write(c, c->print_start, (stp_u32)(record.sink.at - c->print_start));
}

STP_VOID_NATIVE(print_folded, const struct stp_string *label, stp_s64 id, stp_s64 count)
{
	send_stack(c, label, id, count, STP_NULL);
}

STP_VOID_NATIVE(__print_folded_with_unit, const struct stp_string *label, stp_s64 id, stp_s64 count,
		const struct stp_string *unit)
{
	send_stack(c, label, id, count, unit);
}
