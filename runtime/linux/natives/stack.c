// SPDX-License-Identifier: GPL-2.0
/* The kernel's stack and symbols, through the architecture's walk and the kernel's symbol table. */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>

#include "../compat/tasks.h"
#include "../frame.h"
#include "../overload.h"
#include "core/native.h"
#include "kernel_walk.h"
#include "stacks/kernel_names.h"

/* Unwinding */

static const struct stp_cpu_state *unwound(struct stp_context *c)
{
	if (!(c->cached & STP_CACHED_KERNEL_STACK)) {
		stp_cpu_state(c)->frame_count = 0;
		stp_cpu_state(c)->stack_is_cut = false;
		stp_walk_from_hit(c, stp_cpu_state(c));
		stp_owe_work(c, (s64)stp_cpu_state(c)->frame_count * STP_COST_OF_FRAME);
	}
	c->cached |= STP_CACHED_KERNEL_STACK;
	return stp_cpu_state(c);
}

struct stp_kernel_stack stp_kernel_stack(struct stp_context *c)
{
	const struct stp_cpu_state *cpu = unwound(c);

	return (struct stp_kernel_stack){ cpu->frames, cpu->frame_count, cpu->stack_is_cut };
}

/* An address that was cut short would name some other place, so it is left out. */
static void put_address(struct stp_sink *sink, u32 level, unsigned long address)
{
	const ptrdiff_t room_for_one = sizeof(" 0xffffffffffffffff") - 1;

	if (sink->end - sink->at >= room_for_one)
		stp_put_format(sink, level ? " %#lx" : "%#lx", address);
}

struct other_stack {
	struct stp_sink sink;
	u32 level;
};

static bool put_next_frame(unsigned long address, void *argument)
{
	struct other_stack *stack = argument;

	put_address(&stack->sink, stack->level++, address);
	return stack->level < stp_stack_depth();
}

static void put_stack_of(struct task_struct *task, void *stack)
{
	stp_walk_task(task, put_next_frame, stack);
}

/* By ID, since a script's pointer may be anything. */
STP_STRING_NATIVE(__thread_backtrace, stp_s64 thread)
{
	struct other_stack stack = { stp_sink_for_string(result) };
	struct task_struct *task = NULL;

	rcu_read_lock();
	if (thread > 0 && thread <= PID_MAX_LIMIT)
		task = pid_task(find_pid_ns(thread, &init_pid_ns), PIDTYPE_PID);
	if (task && !READ_ONCE(task->on_cpu))
		stp_with_stack_of(task, put_stack_of, &stack);
	rcu_read_unlock();
	stp_owe_work(c, (s64)(stack.level + 1) * STP_COST_OF_FRAME);
	stp_sink_finish_string(&stack.sink, result);
}

STP_LONG_NATIVE(stack_size)
{
	return THREAD_SIZE;
}

STP_LONG_NATIVE(stack_used)
{
	unsigned long top = c->regs && !user_mode(c->regs) ? c->regs->sp : current_stack_pointer;

	return THREAD_SIZE - top % THREAD_SIZE;
}

/* Symbols */

char *stp_kernel_symbol_text(struct stp_context *c, unsigned long address)
{
	char *text = stp_cpu_state(c)->symbol;
	u64 start;

	/* Lower addresses would be taken for the offsets of per-CPU variables. */
	if (address < TASK_SIZE_MAX)
		return NULL;
	/* A module's symbols are searched one by one, and there may be any number. */
	stp_owe_work(c, STP_COST_OF_SYMBOL);
	start = stp_start_opaque_work();
	sprint_symbol(text, address);
	stp_owe_opaque_work(c, start);
	return text;
}
