/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For unwinder.h. A module cannot reach the ORC tables, so it finds a rule by having
 * the unwinder take the same step on a made-up stack, whose words are their own numbers.
 */
#ifndef STP_ARCH_ORC_RULES_H
#define STP_ARCH_ORC_RULES_H

/* The made-up stack pointer is at word 0. */
#define STP_MADE_UP_FRAME_POINTER (U8_MAX + 1)
#define STP_MADE_UP_WORDS (STP_MADE_UP_FRAME_POINTER + 4)

static inline bool stp_has_left_kernel(const struct unwind_state *state)
{
	return state->regs && user_mode(state->regs);
}

/* 0 unless a call led to the frame, and so an interrupt did not. */
static inline unsigned long stp_address_for_rule(const struct unwind_state *state)
{
	return state->regs || state->signal ? 0 : state->ip;
}

static inline bool stp_apply_rule(union stp_frame_rule rule, const struct unwind_state *state,
				  struct stp_caller *caller)
{
	unsigned long base = rule.base == STP_FROM_STACK_POINTER ? state->sp : state->bp;
	const unsigned long *top = (unsigned long *)base + rule.frame_words;

	if (rule.base == STP_ASK_THE_KERNEL || base < state->sp ||
	    state->sp < (unsigned long)state->stack_info.begin || top <= (unsigned long *)base ||
	    top > state->stack_info.end)
		return false;
	caller->ip = READ_ONCE_NOCHECK(top[-1]);
	caller->sp = (unsigned long)top;
	caller->bp = rule.saved_at ? READ_ONCE_NOCHECK(*(top - rule.saved_at)) : state->bp;
	return true;
}

static inline void stp_move_to_caller(struct unwind_state *state, const struct stp_caller *caller)
{
	state->ip = caller->ip;
	state->sp = caller->sp;
	state->bp = caller->bp;
}

static inline void stp_rehearse_step(union stp_frame_rule *rule, struct unwind_state state)
{
	static unsigned long stack[STP_MADE_UP_WORDS];
	const unsigned long frame_pointer = (unsigned long)&stack[STP_MADE_UP_FRAME_POINTER];
	unsigned long top, base;

	if (!smp_load_acquire(&stack[1])) {
		for (size_t i = STP_MADE_UP_WORDS - 1; i > 0; i--)
			smp_store_release(&stack[i], i);
	}
	state.stack_info.begin = stack;
	state.stack_info.end = stack + STP_MADE_UP_WORDS;
	state.sp = (unsigned long)stack;
	state.bp = frame_pointer;
	if (!unwind_next_frame(&state) || state.regs)
		return;
	top = (unsigned long *)state.sp - stack;
	base = top > STP_MADE_UP_FRAME_POINTER ? STP_MADE_UP_FRAME_POINTER : 0;
	if (top - base > U8_MAX ||
	    (state.bp != frame_pointer && (state.bp < base || state.bp >= top)))
		return;
	rule->base = base ? STP_FROM_FRAME_POINTER : STP_FROM_STACK_POINTER;
	rule->frame_words = top - base;
	rule->saved_at = state.bp == frame_pointer ? 0 : top - state.bp;
}

/* False if not even the address is to be remembered. */
static inline bool stp_infer_rule(union stp_frame_rule *rule, const struct unwind_state *before,
				  const struct unwind_state *after)
{
	struct stp_caller caller;

	if (after->error || !stp_address_for_rule(before) || (long)rule->address != before->ip)
		return false;
	/* Only a plain step is rehearsed, since the unwinder reports an odd one that fails. */
	if (after->stack_info.type == before->stack_info.type && stp_address_for_rule(after) &&
	    (after->sp - before->sp <= U8_MAX * sizeof(long) ||
	     after->sp == before->bp + 2 * sizeof(long)))
		stp_rehearse_step(rule, *before);
	if (!stp_apply_rule(*rule, before, &caller) || caller.sp != after->sp ||
	    caller.bp != after->bp)
		rule->base = STP_ASK_THE_KERNEL;
	return true;
}

#endif
