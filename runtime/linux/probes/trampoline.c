// SPDX-License-Identifier: GPL-2.0
/* Returns that need no pool: what a call must remember is on its own stack. See keeper/keeper.h. */
#include <linux/module.h>

#include "../compat/idle.h"
#include "../frame.h"
#include "../keeper/keeper.h"
#include "hooked_function.h"

/*
 * With more functions than this, a stack may hold many frames at once. They are then kept small,
 * and out of the second half of the stack.
 */
#define FEW_FUNCTIONS 16
#define ENTRY_WORDS_OF_MANY 2

static const struct stp_keeper *keeper;
static u32 ticket;
static bool has_many_functions, needs_wait;
/* Copies from the keeper. */
static unsigned long landing;
static unsigned long __percpu *call_count;

static __always_inline unsigned long *entry_words_in(struct stp_call_frame *frame,
						     const struct stp_function *function)
{
	return (void *)frame + function->entry_data_offset;
}

static size_t entry_words_of(const struct stp_site *site)
{
	return DIV_ROUND_UP(site->entry_size, sizeof(long));
}

/* Calls */

/* On any stack but the task's own, this is more than THREAD_SIZE. */
static __always_inline unsigned long height_of(const struct stp_call_frame *frame)
{
	return (unsigned long)frame - (unsigned long)current->stack;
}

static __always_inline bool is_in_upper_half(const struct stp_call_frame *frame)
{
	return height_of(frame) - THREAD_SIZE / 2 < THREAD_SIZE / 2;
}

static __always_inline unsigned long
follow(struct stp_call_frame *frame, const struct stp_function *function, unsigned long *arguments)
{
	*(u64 *)&frame->mark = function->mark;
	arguments[-1] = landing;
	this_cpu_inc(*call_count);
	return (char *)&arguments[-1] - (char *)frame;
}

/* Even with no @entry handler, a call is skipped and counted where its return would be. */
static bool begin_call(struct stp_call_frame *frame, const struct stp_function *function,
		       const struct stp_site *site, unsigned long *data)
{
	struct stp_hit hit;
	bool has_room;

	if (!stp_begin_function_hit(&hit, function, site, &frame->regs))
		return false;
	has_room = !has_many_functions || stp_stack_is_half_free(hit.c);
	if (!has_room) {
		stp_count_loss(STP_LOSS_DEEP_CALL, site, 1);
	} else if (site->entry_handler) {
		hit.c->state.code.return_address = 0;
		hit.c->entry_data = data;
		stp_hit_run(&hit, site->entry_handler);
	}
	stp_hit_end(&hit);
	return has_room;
}

static noinline unsigned long begin_calls(struct stp_call_frame *frame,
					  const struct stp_function *function)
{
	const struct stp_site **site = function->returns;
	unsigned long *data = frame->room + ARRAY_SIZE(frame->room);
	bool is_followed = true;

	while (site[1])
		site++;
	/* Backwards, as kretprobes would run them. */
	do {
		/* An error may cut the handler short, and what it leaves must still be valid. */
		for (size_t left = entry_words_of(*site); left; left--)
			WRITE_ONCE(*--data, 0);
		is_followed &= begin_call(frame, function, *site, data);
	} while (site-- != function->returns);
	if (!is_followed)
		return 0;
	data = stp_top_of_arguments(data, function->stack_arguments);
	for (u32 left = function->stack_arguments; left; left--)
		WRITE_ONCE(*--data, frame->stack_arguments[left - 1]);
	return follow(frame, function, data);
}

/* Runs the handlers that are due at the function's start. */
static noinline unsigned long enter(struct stp_call_frame *frame,
				    const struct stp_function *function)
{
	struct pt_regs *regs = stp_frame_registers(frame, false);
	const struct stp_site *site = function->only_return;
	unsigned long *data = entry_words_in(frame, function);
	struct stp_hit hit;

	if (*function->entries && !stp_run_only_entry(function, regs))
		stp_run_entry_sites(function, regs);
	if (unlikely(!site || function->stack_arguments || function->entry_words > 1) ||
	    stp_may_be_deep_in_idle() || !is_in_upper_half(frame) ||
	    !stp_hit_begin_plainly(&hit, site, _STP_PROBE_HANDLER_KRETPROBE, regs))
		return begin_calls(frame, function);
	if (site->entry_handler) {
		/* With no words to keep, this is where the mark will go. */
		*data = 0;
		hit.c->state.code.address = function->address;
		hit.c->state.code.return_address = 0;
		hit.c->entry_data = data;
		stp_hit_run(&hit, site->entry_handler);
	}
	stp_hit_end(&hit);
	return follow(frame, function, data);
}

static __always_inline bool is_plain_call(const struct stp_call_frame *frame,
					  const struct stp_function *function)
{
	/* Within a handler this CPU's context cannot change, and elsewhere it does not matter. */
	return height_of(frame) - function->plain_start < function->plain_bytes &&
	       !stp_may_be_deep_in_idle() && !raw_cpu_read(stp_cpu_context)->busy;
}

static __used __noclone unsigned long stp_on_call(struct stp_call_frame *frame)
{
	const struct stp_function *function = stp_function_at(stp_frame_call(frame));

	if (unlikely(!function))
		return 0;
	if (!is_plain_call(frame, function))
		return enter(frame, function);
	return follow(frame, function, frame->room + ARRAY_SIZE(frame->room));
}

STP_DEFINE_TRAMPOLINE(stp_trampoline, stp_on_call);

/* Returns */

static noinline void run_return_sites(struct stp_call_frame *frame,
				      const struct stp_function *function)
{
	unsigned long *data = entry_words_in(frame, function);

	for (const struct stp_site **site = function->returns; *site; site++) {
		struct stp_hit hit;

		if (stp_begin_function_hit(&hit, function, *site, &frame->regs)) {
			hit.c->state.code.return_address = frame->return_address;
			hit.c->entry_data = data;
			stp_hit_run(&hit, (*site)->handler);
			stp_hit_end(&hit);
		}
		data += entry_words_of(*site);
	}
}

static void on_return(struct stp_call_frame *frame)
{
	const struct stp_function *function =
		(void *)stp_function_table.functions + frame->mark.function;
	struct pt_regs *regs = stp_frame_registers(frame, true);
	struct stp_hit hit;

	/* Where the kernel keeps tracers out of the deep idle loop, the entry's test will do. */
	if (unlikely(!function->only_return) || stp_may_be_hidden_from_rcu() ||
	    !stp_hit_begin_plainly(&hit, function->only_return, _STP_PROBE_HANDLER_KRETPROBE,
				   regs)) {
		run_return_sites(frame, function);
		return;
	}
	hit.c->state.code.address = function->address;
	hit.c->state.code.return_address = frame->return_address;
	hit.c->entry_data = entry_words_in(frame, function);
	stp_hit_run(&hit, hit.c->site->handler);
	stp_hit_end(&hit);
}

/* Attaching */

bool stp_trampoline_start(unsigned int function_count)
{
	keeper = __symbol_get(__stringify(STP_KEEPER_SYMBOL));
	ticket = keeper ? keeper->issue(on_return) : 0;
	if (!ticket)
		return false;
	has_many_functions = function_count > FEW_FUNCTIONS;
	landing = (unsigned long)keeper->landing;
	call_count = keeper->calls;
	return true;
}

bool stp_trampoline_accept(struct stp_function *function)
{
	const struct stp_call_mark mark = { ticket, (char *)function -
							    (char *)stp_function_table.functions };

	function->mark = *(const u64 *)&mark;
	function->plain_start = clamp(stp_stack_for_a_hit(), THREAD_SIZE / 2, THREAD_SIZE);
	function->entry_words = 0;
	for (const struct stp_site **site = function->returns; *site; site++) {
		function->entry_words += entry_words_of(*site);
		function->stack_arguments = (*site)->kprobe.stack_arguments;
	}
	function->entry_data_offset =
		offsetofend(struct stp_call_frame, room) - function->entry_words * sizeof(long);
	return function->entry_words <=
	       (has_many_functions ? ENTRY_WORDS_OF_MANY : STP_MOST_ENTRY_WORDS);
}

void stp_trampoline_ease(struct stp_function *function)
{
	bool has_work = *function->entries || function->stack_arguments;

	for (const struct stp_site **site = function->returns; *site; site++)
		has_work |= (*site)->entry_handler != NULL;
	if (has_work)
		return;
	/* Calls are reading it by now. `plain_start` was set before the function was hooked. */
	WRITE_ONCE(function->plain_bytes, THREAD_SIZE - function->plain_start);
}

int stp_trampoline_register(struct ftrace_ops *ftrace)
{
	return stp_register_trampoline(ftrace, (unsigned long)stp_trampoline);
}

void stp_trampoline_unregister(struct ftrace_ops *ftrace)
{
	stp_unregister_trampoline(ftrace, (unsigned long)stp_trampoline);
	needs_wait = false;
}

void stp_trampoline_stop(void)
{
	if (ticket)
		keeper->revoke(ticket);
	needs_wait = ticket;
}

void stp_trampoline_release(void)
{
	/* A call can outlast its function's module, by a tail call. */
	if (needs_wait)
		stp_wait_for_trampolines();
	if (ticket)
		keeper->hand_in(ticket);
	if (keeper)
		__symbol_put(__stringify(STP_KEEPER_SYMBOL));
}
