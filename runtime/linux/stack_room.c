// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps handlers within the stack that they run on. The compiler refuses a routine whose frame is
 * larger than LARGEST_FRAME. So a hit needs room for two, and a function that calls others checks
 * that there is room for one more, in each case with NATIVE_ROOM below.
 */
#include <linux/sched/task_stack.h>

#include "abi/sizes.h"
#include "frame.h"
#include STP_ARCH_KERNEL_FILE(machine.h)

#define LARGEST_FRAME ((unsigned long)STP_LARGEST_FRAME << STP_STACK_ORDER)
/* For the deepest native, a page fault in it, and other tracers' probes in the fault's handler. */
#define NATIVE_ROOM (2560UL << STP_STACK_ORDER)
#define ROOM_FOR_A_CALL (LARGEST_FRAME + NATIVE_ROOM)
#define ROOM_FOR_A_HIT (LARGEST_FRAME + ROOM_FOR_A_CALL)

static bool holds(struct stp_stack stack, unsigned long address)
{
	return address >= stack.low && address < stack.high;
}

/* Its frame is large. */
static noinline struct stp_stack find_special_stack(void)
{
	return stp_special_stack();
}

static struct stp_stack find_stack(struct stp_cpu_state *cpu, unsigned long here)
{
	unsigned long low = ALIGN_DOWN(here, THREAD_SIZE);
	struct stp_stack of_a_task = { low, low + THREAD_SIZE }, found;

	if (low == (unsigned long)task_stack_page(current))
		return of_a_task;
	for (size_t i = 0; i < ARRAY_SIZE(cpu->own_stacks); i++)
		if (holds(cpu->own_stacks[i], here))
			return cpu->own_stacks[i];
	found = find_special_stack();
	/* In the middle of a task switch, the stack is not the current task's. */
	if (!holds(found, here))
		return of_a_task;
	cpu->own_stacks[cpu->own_stacks_found++ % ARRAY_SIZE(cpu->own_stacks)] = found;
	return found;
}

unsigned long stp_stack_for_a_hit(void)
{
	return max_t(unsigned long, ROOM_FOR_A_HIT, stp_script.limits.stack_room);
}

bool stp_stack_is_half_free(const struct stp_context *c)
{
	unsigned long low = c->stack_floor - ROOM_FOR_A_CALL;
	unsigned long high = c->roomy_stack_start + c->roomy_stack_bytes;

	return current_stack_pointer - low >= (high - low) / 2;
}

bool stp_measure_stack(struct stp_context *c)
{
	unsigned long here = current_stack_pointer;
	struct stp_stack stack = find_stack(stp_cpu_state(c), here);

	c->stack_floor = stack.low + ROOM_FOR_A_CALL;
	c->roomy_stack_start = min(stack.low + stp_stack_for_a_hit(), stack.high);
	c->roomy_stack_bytes = stack.high - c->roomy_stack_start;
	return here >= c->roomy_stack_start;
}

static bool has_skipped_too_many(void)
{
	return stp_total_loss(STP_LOSS_LOW_STACK) > stp_script.limits.skipped;
}

bool stp_skip_for_low_stack(struct stp_context *c)
{
	if (stp_measure_stack(c))
		return false;
	stp_count_loss(STP_LOSS_LOW_STACK, c->site, 1);
	if (has_skipped_too_many())
		stp_session_stop();
	return true;
}

void stp_report_too_many_skips(void)
{
	if (!has_skipped_too_many() || stp_session.has_failed)
		return;
	stp_report_error(
		"skipped too many probe hits: more than MAXSKIPPED (%lld) found less stack "
		"than MINSTACKSPACE (%lld), or the %lu bytes that any hit needs",
		stp_script.limits.skipped, stp_script.limits.stack_room, ROOM_FOR_A_HIT);
}

bool stp_stack_can_allocate(void)
{
	/* The allocator may write pages out, through a file system, to make room. */
	return current_stack_pointer % THREAD_SIZE >= THREAD_SIZE / 2;
}
