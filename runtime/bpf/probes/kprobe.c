// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel functions, their returns and statements. The hook is a kprobe or a BPF trampoline. Either
 * way the words are registers, of which the host has asked for those that the handlers use.
 */
#include "../pending_calls.h"
#include "../stack_room.h"

#define REGISTERS (stp_runner->shared.words)

#define POPPED_ON_x86_64 8
#define POPPED_ON_arm64 0
#define POPPED_ON(architecture) POPPED_ON_##architecture
#define POPPED_ON_EXPANDED(architecture) POPPED_ON(architecture)
#define POPPED_BY_RETURN POPPED_ON_EXPANDED(STP_BPF_TARGET)

STP_INLINE const struct stp_function_step *first_step(void)
{
	const struct stp_function_step *step = (const void *)stp_runner->shared.cookie;

	__builtin_assume(step);
	return step;
}

#define for_each_step(step)                                                                        \
	for (const struct stp_function_step *step = first_step(); step;                            \
	     step = (const void *)step->next)

STP_INLINE struct stp_context *begin_step(const struct stp_function_step *step, int type)
{
	struct stp_context *c = stp_hit_begin_with_room((const void *)step->site, type, REGISTERS);

	if (c)
		stp_own_context->state.code.address = step->address;
	return c;
}

void stp_bpf_on_kprobe(void)
{
	for_each_step(step)
	{
		if (!begin_step(step, _STP_PROBE_HANDLER_KPROBE))
			return;
		stp_hit_run(stp_own_context, (stp_handler)step->handler);
	}
}

/* Where no site keeps its calls. Only a handler that has a kretprobe can ask for the address. */
void stp_bpf_on_kprobe_bare_return(void)
{
	for_each_step(step)
	{
		if (!begin_step(step, _STP_PROBE_HANDLER_KRETPROBE))
			return;
		stp_own_context->state.code.return_address = REGISTERS[STP_PC];
		stp_hit_run(stp_own_context, (stp_handler)step->handler);
	}
}

/* An entry where some of the sites wait for the return. */
STP_INLINE void enter(stp_u64 key)
{
	for_each_step(step)
	{
		struct stp_pending_call *call = STP_NULL;
		_Bool has_run;

		if (!begin_step(step, step->calls ? _STP_PROBE_HANDLER_KRETPROBE
						  : _STP_PROBE_HANDLER_KPROBE))
			return;
		if (step->calls) {
			call = stp_begin_call((void *)step->calls, key);
			if (!call)
				continue;
			stp_own_context->entry_data = call->values;
			stp_own_context->state.code.return_address = 0;
		}
		has_run =
			!step->handler || stp_hit_try(stp_own_context, (stp_handler)step->handler);
		if (call && has_run)
			stp_await_return(call, key);
		else if (call)
			stp_end_call((void *)step->calls, call);
	}
}

STP_INLINE void leave(stp_u64 key, stp_u64 return_address)
{
	for_each_step(step)
	{
		struct stp_pending_call *call = STP_NULL;

		if (!begin_step(step, _STP_PROBE_HANDLER_KRETPROBE))
			return;
		if (step->calls) {
			call = stp_find_call((const void *)step->calls, key);
			if (!call)
				continue;
			stp_own_context->entry_data = call->values;
		}
		stp_own_context->state.code.return_address = return_address;
		stp_hit_run(stp_own_context, (stp_handler)step->handler);
		if (call)
			stp_end_call((void *)step->calls, call);
	}
}

void stp_bpf_on_kprobe_call(void)
{
	enter(REGISTERS[STP_SP] + POPPED_BY_RETURN);
}

void stp_bpf_on_kprobe_return(void)
{
	leave(REGISTERS[STP_SP], REGISTERS[STP_PC]);
}

/* A trampoline gives both its programs one context, which lies in its frame. */
void stp_bpf_on_kprobe_trampoline_call(void)
{
	enter(stp_runner->shared.hook_context);
}

/* A handler that could ask for the return address is given a kprobe. */
void stp_bpf_on_kprobe_trampoline_return(void)
{
	leave(stp_runner->shared.hook_context, ~0ULL);
}
