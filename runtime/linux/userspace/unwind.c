// SPDX-License-Identifier: GPL-2.0
/* Follows the rows of abi/image_tables.h, or the frame pointer where there are none. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>

#include "../compat/uprobe_tasks.h"
#include "../frame.h"
#include "core/native.h"
#include "mappings.h"
#include "unwind.h"
#include STP_ARCH_FILE(unwind_step.h)
#include STP_ARCH_FILE(user_thread.h)

static void *stacks;

static size_t stack_bytes(void)
{
	return sizeof(struct stp_user_stack) + 2 * stp_stack_depth() * sizeof(long);
}

unsigned long *stp_frame_bottoms(const struct stp_user_stack *stack)
{
	return (unsigned long *)stack->frames + stp_stack_depth();
}

int stp_user_stacks_create(void)
{
	stacks = stp_allocate_table(nr_cpu_ids, stack_bytes());
	return stacks ? 0 : -ENOMEM;
}

void stp_user_stacks_destroy(void)
{
	stp_platform_free(stacks);
}

struct walk {
	struct stp_frame frame;
	bool has_read; /* Then the process's own address space is the one that is loaded. */
};

static bool stp_frame_load(struct stp_frame *frame, unsigned long *word, unsigned long address)
{
	struct walk *walk = container_of(frame, struct walk, frame);
	int error;

	if (!walk->has_read)
		return walk->has_read =
			       stp_platform_load(STP_USER_SPACE, word, address, sizeof(*word));
	pagefault_disable();
	error = get_user(*word, (unsigned long __user *)address);
	pagefault_enable();
	return !error;
}

static void unwind(struct stp_context *c, struct walk *walk, struct stp_user_stack *stack)
{
	struct stp_frame *frame = &walk->frame;
	const u32 depth = stp_stack_depth();
	unsigned long *bottoms = stack->frames + depth;
	const struct stp_unwind_row *row = NULL;
	const struct stp_image_tables *tables = NULL;
	struct stp_mapping mapping = {};

	/* The last step may fault. */
	stp_owe_work(c, STP_COST_OF_ERROR);
	for (;;) {
		unsigned long pc = frame->registers[STP_PC], inside = pc - frame->is_at_call;
		bool is_mapped = stp_mapping_holds(&mapping, inside);
		char byte;

		if (!is_mapped && stp_find_mapping(c, inside, &mapping)) {
			is_mapped = true;
			tables = stp_tables_of(mapping.image);
		}
		stp_owe_work(c, STP_COST_OF_FRAME);
		/* A frame pointer may be anything, so its word must at least lead to memory. */
		if (!pc || (row == &stp_frame_pointer_row && !is_mapped &&
			    !stp_platform_load(STP_USER_SPACE, &byte, inside, 1)))
			return;
		stack->is_cut = stack->count == depth;
		if (stack->is_cut)
			return;
		bottoms[stack->count] = frame->registers[STP_SP];
		stack->frames[stack->count++] = pc;
		/* If the walk ends here, it is for want of tables that are yet to come. */
		stack->is_cut = is_mapped && !tables && !mapping.image->generator;
		row = is_mapped ? stp_find_unwind_row(tables, stp_place_in(&mapping, inside))
				: NULL;
		row = row ?: &stp_frame_pointer_row;
		if (!stp_unwind_step(frame, row))
			return;
	}
}

static const struct pt_regs *user_registers(struct stp_context *c)
{
	c->cached |= STP_CACHED_MAPPINGS;
	if (c->regs && user_mode(c->regs))
		return c->regs;
	if (!current->mm || current->flags & (PF_KTHREAD | PF_IO_WORKER))
		return NULL;
	return user_mode(task_pt_regs(current)) ? task_pt_regs(current) : NULL;
}

/* An instruction under a uprobe runs as a copy in another page. */
static unsigned long true_address(const struct pt_regs *regs)
{
	const struct uprobe_task *probed = current->utask;
	const unsigned long pc = instruction_pointer((struct pt_regs *)regs);

	if (probed && probed->active_uprobe && pc - probed->xol_vaddr <= STP_MOST_BYTES_STEPPED)
		return probed->vaddr + (pc - probed->xol_vaddr);
	return pc;
}

unsigned long stp_user_address(struct stp_context *c)
{
	const struct pt_regs *regs = user_registers(c);
	struct stp_mapping mapping = {};

	if (!regs)
		return 0;
	/* So that an end probe can name it. */
	stp_find_mapping(c, true_address(regs), &mapping);
	return true_address(regs);
}

static struct stp_user_stack *stack_of_this_cpu(void)
{
	return stacks + raw_smp_processor_id() * stack_bytes();
}

const struct stp_user_stack *stp_user_stack(struct stp_context *c)
{
	struct stp_user_stack *stack = stack_of_this_cpu();
	const struct pt_regs *regs;
	struct walk walk;

	if (c->cached & STP_CACHED_USER_STACK)
		return stack;
	c->cached |= STP_CACHED_USER_STACK;
	*stack = (struct stp_user_stack){};
	regs = user_registers(c);
	if (!regs)
		return stack;
	memcpy(walk.frame.registers, regs, sizeof(walk.frame.registers));
	walk.frame.registers[STP_PC] = true_address(regs);
	walk.frame.known = STP_ALL_REGISTERS;
	walk.frame.is_at_call = walk.has_read = false;
	walk.frame.is_narrow = stp_user_is_narrow(regs);
	if (STP_UNWINDS_NARROW_PROGRAMS || !walk.frame.is_narrow)
		unwind(c, &walk, stack);
	else
		stack->frames[stack->count++] = walk.frame.registers[STP_PC];
	return stack;
}

const struct stp_user_stack *stp_user_stack_from(struct stp_context *c, unsigned long pc,
						 unsigned long sp, unsigned long fp)
{
	struct stp_user_stack *stack = stack_of_this_cpu();
	const struct pt_regs *regs = user_registers(c);
	struct walk walk = {
		.frame.registers = { [STP_PC] = pc, [STP_SP] = sp, [STP_FP] = fp },
		.frame.known = BIT(STP_PC) | BIT(STP_SP) | BIT(STP_FP),
		.frame.is_narrow = regs && stp_user_is_narrow(regs),
	};

	c->cached = (c->cached & ~STP_CACHED_USER_STACK) | STP_CACHED_MAPPINGS;
	*stack = (struct stp_user_stack){};
	unwind(c, &walk, stack);
	return stack;
}
