// SPDX-License-Identifier: GPL-2.0
/* Follows the rows of abi/image_tables.h, or the frame pointer where there are none. */
#include "../return_addresses.h"
#include "machine.h"
#include "mappings.h"
#include STP_ARCH_FILE(unwind_step.h)

#define PF_IO_WORKER 0x10

static bool stp_frame_load(struct stp_frame *frame, unsigned long *word, unsigned long address)
{
	return !bpf_read_user(word, sizeof(*word), address);
}

static void unwind(struct stp_context *c, struct stp_frame *frame)
{
	struct stp_stack_space *space = stp_stack_space(c);
	struct stp_user_stack *stack = space->user;
	const struct stp_bpf_mapping *mapping = STP_NULL;
	const struct stp_unwind_row *row = STP_NULL;

	do {
		const unsigned long pc = frame->registers[STP_PC], inside = pc - frame->is_at_call;
		const struct stp_image_tables *tables;
		char byte;

		if (!mapping || !stp_mapping_holds(mapping, inside))
			mapping = stp_find_mapping(c, inside);
		stp_owe_work(c, STP_COST_OF_FRAME);
		/* A frame pointer may be anything, so its word must at least lead to memory. */
		if (!pc ||
		    (row == &stp_frame_pointer_row && !mapping && bpf_read_user(&byte, 1, inside)))
			return;
		stack->is_cut = stack->count == stp_stack_depth();
		if (stack->is_cut)
			return;
		space->bottoms[stack->count] = frame->registers[STP_SP];
		stack->frames[stack->count++] = pc;
		tables = mapping ? stp_tables_of(stp_image_in(mapping)) : STP_NULL;
		/* If the walk ends here, it is for want of tables that are yet to come. */
		stack->is_cut = mapping && !tables && !stp_image_in(mapping)->is_generated;
		row = tables ? stp_find_unwind_row(tables, stp_place_in(mapping, inside))
			     : STP_NULL;
		row = row ?: &stp_frame_pointer_row;
	} while (stp_unwind_step(frame, row));
}

/* An instruction under a uprobe runs as a copy in another page. */
static unsigned long true_address(unsigned long pc)
{
	const stp_u64 probed = STP_WORD_OF(bpf_task(), task_struct, utask);
	stp_u64 stepped;

	if (!probed || !STP_WORD_OF(probed, uprobe_task, active_uprobe))
		return pc;
	stepped = pc - STP_WORD_OF(probed, uprobe_task, xol_vaddr);
	return stepped <= STP_MOST_BYTES_STEPPED ? STP_WORD_OF(probed, uprobe_task, vaddr) + stepped
						 : pc;
}

/* False in a thread that has no user space. */
static bool start_frame(struct stp_context *c, struct stp_frame *frame)
{
	const bool has_memory = stp_memory_of_hit(c);

	if (c->regs && stp_stopped_user_code((const unsigned long *)c->regs))
		bpf_copy(frame->registers, sizeof(frame->registers), c->regs);
	else if (!has_memory || STP_WORD_OF(bpf_task(), task_struct, flags) & PF_IO_WORKER ||
		 bpf_read_kernel(frame->registers, sizeof(frame->registers),
				 stp_place_of_user_registers()) ||
		 !stp_stopped_user_code(frame->registers))
		return false;
	frame->registers[STP_PC] = true_address(frame->registers[STP_PC]);
	frame->known = STP_ALL_REGISTERS;
	frame->is_at_call = false;
	frame->is_narrow = stp_stopped_narrow_code(frame->registers);
	return true;
}

unsigned long stp_user_address(struct stp_context *c)
{
	struct stp_frame frame;

	if (!start_frame(c, &frame))
		return 0;
	/* So that an end probe can name it. */
	stp_find_mapping(c, frame.registers[STP_PC]);
	return frame.registers[STP_PC];
}

const struct stp_user_stack *stp_user_stack(struct stp_context *c)
{
	struct stp_user_stack *stack = stp_stack_space(c)->user;
	struct stp_frame frame;

	if (c->cached & STP_CACHED_USER_STACK)
		return stack;
	c->cached |= STP_CACHED_USER_STACK;
	*stack = (struct stp_user_stack){};
	if (!start_frame(c, &frame))
		return stack;
	if (STP_UNWINDS_NARROW_PROGRAMS || !frame.is_narrow)
		unwind(c, &frame);
	else
		stack->frames[stack->count++] = frame.registers[STP_PC];
	return stack;
}

const struct stp_user_stack *stp_user_stack_from(struct stp_context *c, unsigned long pc,
						 unsigned long sp, unsigned long fp)
{
	struct stp_user_stack *stack = stp_stack_space(c)->user;
	struct stp_frame frame = {};

	start_frame(c, &frame);
	frame.registers[STP_PC] = pc;
	frame.registers[STP_SP] = sp;
	frame.registers[STP_FP] = fp;
	frame.known = 1ULL << STP_PC | 1ULL << STP_SP | 1ULL << STP_FP;
	c->cached &= ~STP_CACHED_USER_STACK;
	*stack = (struct stp_user_stack){};
	unwind(c, &frame);
	return stack;
}

/* The address that probefunc() names in user space; 0 if the hit is in the kernel. */
STP_LONG_NATIVE(__probed_user_address)
{
	if (c->site->family == STP_FAMILY_UPROBE)
		return (stp_s64)c->state.code.address;
	if (!c->regs || !stp_stopped_user_code((const unsigned long *)c->regs))
		return 0;
	return (stp_s64)stp_user_address(c);
}
