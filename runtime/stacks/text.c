// SPDX-License-Identifier: GPL-2.0
/*
 * Stacks as the text of callers() and ucallers(). A script that stores that gets a handle of three
 * bytes, which the translator turns back into the text wherever that is looked at. If the store has
 * no room the text stands for itself, and then does so every time.
 */
#include "../core/internal.h"
#include "../core/stack_store.h"
#include "stacks.h"

#define HANDLE_BYTES 3
/* Each byte of a handle has its top bit set, which no text of addresses has. */
#define BITS_PER_DIGIT 7
#define DIGIT_MARK (1U << BITS_PER_DIGIT)
#define LONGEST_WORD (sizeof(" 0xffffffffffffffff") - 1)

/* An address that was cut short would name some other place, so it is left out. */
static void put_word(struct stp_context *c, struct stp_sink *sink, _Bool is_first,
		     unsigned long address)
{
	int length = 16 - __builtin_clzl(address | 1) / 4 + (is_first ? 2 : 3);

	stp_owe_work(c, STP_COST_OF_CONVERSION);
	if (sink->end - sink->at >= length)
		stp_put_format(sink, is_first ? "%#lx" : " %#lx", address);
	else
		sink->end = sink->at;
}

static void set_text(struct stp_context *c, struct stp_string *result, const unsigned long *frames,
		     stp_u32 count)
{
	struct stp_sink sink = stp_sink_for_string(result);

	for (stp_u32 i = 0; i < count; i++)
		put_word(c, &sink, !i, frames[i]);
	stp_sink_finish_string(&sink, result);
}

/* Stacks that were lately interned, by a hash of all their words. */
static const struct stp_stack_node *recent_stacks[1024];

static _Bool has_words(const struct stp_stack_node *node, const unsigned long *frames,
		       stp_u32 count)
{
	for (const unsigned long *end = frames + count; node && frames < end; node = node->caller)
		if (node->offset != *frames++ || (frames == end) != !node->caller)
			return 0;
	return 1;
}

/* NULL if the store has no room. */
static const struct stp_stack_node *intern_words(struct stp_context *c, const unsigned long *frames,
						 stp_u32 count)
{
	const struct stp_stack_node **recent, *node;
	stp_u64 hash = 0;

	for (stp_u32 i = 0; i < count; i++)
		hash = hash * 31 + frames[i];
	recent = &recent_stacks[stp_mix(0, hash) % STP_COUNT_OF(recent_stacks)];
	/* Pairs with the store below, on another CPU. */
	node = __atomic_load_n(recent, __ATOMIC_ACQUIRE);
	stp_owe_work(c, (stp_s64)count * STP_COST_OF_NEAR_CACHE_MISS);
	if (node && has_words(node, frames, count))
		return node;
	node = STP_NULL;
	while (count && (node = stp_intern_frame(c, node, STP_FRAME_WORD, frames[--count])))
		continue;
	__atomic_store_n(recent, node, __ATOMIC_RELEASE);
	return node;
}

static void set_handle(struct stp_context *c, struct stp_string *result,
		       const unsigned long *frames, stp_u32 count)
{
	/* Stacks that are cut to the same text must stay the same key. */
	_Bool is_whole = count && count * LONGEST_WORD <= stp_string_limit();
	const struct stp_stack_node *node = is_whole ? intern_words(c, frames, count) : STP_NULL;

	if (!node || node->id >> (HANDLE_BYTES * BITS_PER_DIGIT)) {
		set_text(c, result, frames, count);
		return;
	}
	for (int i = 0; i < HANDLE_BYTES; i++)
		result->text[i] = (char)(node->id >> (i * BITS_PER_DIGIT) | DIGIT_MARK);
	stp_string_finish(result, HANDLE_BYTES);
}

STP_STRING_NATIVE(__stack_text, const struct stp_string *handle)
{
	struct stp_sink sink = stp_sink_for_string(result);
	stp_u64 id = 0;

	if (!(handle->text[0] & DIGIT_MARK) || handle->length != HANDLE_BYTES) {
		stp_string_copy(result, handle);
		return;
	}
	for (int i = 0; i < HANDLE_BYTES; i++)
		id |= (stp_u64)(handle->text[i] & (DIGIT_MARK - 1)) << (i * BITS_PER_DIGIT);
	for (const struct stp_stack_node *node = stp_find_stack(c, id);
	     node && node->file == STP_FRAME_WORD; node = node->caller)
		put_word(c, &sink, sink.at == result->text, node->offset);
	stp_sink_finish_string(&sink, result);
}

static stp_u32 levels_up_to(stp_s64 deepest, stp_u32 count)
{
	return deepest >= 0 && deepest < count ? (stp_u32)deepest + 1 : count;
}

STP_STRING_NATIVE(callers, stp_s64 deepest)
{
	struct stp_kernel_stack stack = stp_kernel_stack(c);

	set_text(c, result, stack.frames, levels_up_to(deepest, stack.count));
}

STP_STRING_NATIVE(__cheap_callers, stp_s64 deepest)
{
	struct stp_kernel_stack stack = stp_kernel_stack(c);

	set_handle(c, result, stack.frames, levels_up_to(deepest, stack.count));
}

STP_STRING_NATIVE(ucallers, stp_s64 deepest)
{
	const struct stp_user_stack *stack = stp_user_stack(c);

	set_text(c, result, stack->frames, levels_up_to(deepest, stack->count));
}

STP_STRING_NATIVE(__cheap_ucallers, stp_s64 deepest)
{
	const struct stp_user_stack *stack = stp_user_stack(c);

	set_handle(c, result, stack->frames, levels_up_to(deepest, stack->count));
}
