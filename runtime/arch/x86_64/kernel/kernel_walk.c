// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks, through the kernel's own unwinder. */
#include <linux/module.h>

#include "linux/frame.h"
#include "linux/natives/kernel_walk.h"
#include "unwind_rules.h"
#include "unwinder.h"

static void add_frames(struct stp_cpu_state *cpu, struct pt_regs *regs)
{
	const u32 depth = stp_stack_depth();
	struct unwind_state state;
	unsigned long address;

	unwind_start(&state, current, regs, NULL);
	while ((address = stp_take_frame(&state))) {
		cpu->stack_is_cut = cpu->frame_count == depth;
		if (cpu->stack_is_cut)
			break;
		/* With no registers, the unwinder starts among the handler's own frames. */
		if (cpu->frame_count || !within_module(address, THIS_MODULE))
			cpu->frames[cpu->frame_count++] = address;
	}
}

static unsigned long word_at(unsigned long address)
{
	unsigned long word = 0;

	stp_platform_load(STP_KERNEL_SPACE, &word, address, sizeof(word));
	return word;
}

/* A made-up frame has the unwinder read it, since that sees past another tracer's return probe. */
static noinline unsigned long return_address_on_top(const struct pt_regs *regs)
{
	struct pt_regs framed = *regs;
	struct unwind_state state;

	framed.sp -= sizeof(long);
	framed.bp = framed.sp;
	unwind_start(&state, current, &framed, NULL);
	return unwind_get_return_address(&state);
}

/* Frame pointers lead past the caller of a function that has not yet made its frame. Else 0. */
static unsigned long hidden_caller(const struct stp_context *c, const struct pt_regs *regs)
{
	if (STP_UNWINDS_BY_FRAME_POINTER && c->site->family == STP_FAMILY_KPROBE &&
	    c->site->kprobe.is_function_start)
		return return_address_on_top(regs);
	return 0;
}

void stp_walk_from_hit(struct stp_context *c, struct stp_cpu_state *cpu)
{
	unsigned long caller;
	struct pt_regs regs;

	if (!c->regs) {
		add_frames(cpu, NULL);
		return;
	}
	if (user_mode(c->regs))
		return;
	regs = *c->regs;
	if (c->probe_type == _STP_PROBE_HANDLER_KPROBE ||
	    c->probe_type == _STP_PROBE_HANDLER_KRETPROBE)
		regs.ip = c->state.code.address;
	cpu->frames[cpu->frame_count++] = regs.ip;
	caller = c->probe_type == _STP_PROBE_HANDLER_KRETPROBE ? c->state.code.return_address : 0;
	if (caller && word_at(regs.sp - sizeof(long)) == caller) {
		/* The stack is as it was at the entry, where the unwinder can see past other
		 * probes. */
		regs.sp -= sizeof(long);
		caller = 0;
	}
	if (caller)
		regs.ip = caller;
	else
		caller = hidden_caller(c, &regs);
	if (caller && !stp_is_landing(caller))
		cpu->frames[cpu->frame_count++] = caller;
	add_frames(cpu, &regs);
}

void stp_walk_task(struct task_struct *task, bool (*take)(unsigned long address, void *argument),
		   void *argument)
{
	struct unwind_state state;
	unsigned long address;

	unwind_start(&state, task, NULL, NULL);
	while ((address = stp_take_frame(&state)) && take(address, argument))
		continue;
}
