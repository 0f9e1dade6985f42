// SPDX-License-Identifier: GPL-2.0
/* Follows the rows of abi/image_tables.h, or the frame pointer where there are none. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <linux/uprobes.h>
#include <asm/sigcontext.h>

#include "../frame.h"
#include "mappings.h"
#include "unwind.h"

/* In a ucontext: flags, a link and a stack_t. */
#define SIGCONTEXT_OFFSET 40
#define STUB_BYTES 16
#define ALL_REGISTERS (BIT(STP_REGISTER_COUNT) - 1)
#define TRACKED_REGISTERS (BIT(STP_RIP) | BIT(STP_RSP) | BIT(STP_RBP) | BIT(STP_RBX))

struct frame {
	unsigned long registers[STP_REGISTER_COUNT];
	u32 known;	 /* A bit for each register. */
	bool is_at_call; /* Then rip is a return address, which may lie beyond the calling function.
			  */
};

static void *stacks;

static size_t stack_bytes(void)
{
	return sizeof(struct stp_user_stack) + stp_stack_depth() * sizeof(long);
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

static bool load(unsigned long *word, unsigned long address)
{
	return stp_platform_load(STP_USER_SPACE, word, address, sizeof(*word));
}

static bool knows(const struct frame *frame, unsigned int number)
{
	return number < STP_REGISTER_COUNT && frame->known & BIT(number);
}

/* A return probe has put its trampoline, which starts a page, where the return address was. */
static unsigned long undo_return_probe(unsigned long address, unsigned long slot)
{
	const struct return_instance *next =
		current->utask ? current->utask->return_instances : NULL;
	struct return_instance call;

	/* An interrupt may find the list half freed. */
	for (int depth = 0; next && PAGE_ALIGNED(address) && depth < MAX_URETPROBE_DEPTH; depth++) {
		if (!stp_platform_load(STP_KERNEL_SPACE, &call, (unsigned long)next, sizeof(call)))
			break;
		if (call.stack == slot)
			return call.orig_ret_vaddr;
		next = call.next;
	}
	return address;
}

static bool load_return_address(struct frame *frame, unsigned long slot)
{
	if (!load(&frame->registers[STP_RIP], slot))
		return false;
	frame->registers[STP_RIP] = undo_return_probe(frame->registers[STP_RIP], slot);
	return true;
}

static void restore(struct frame *frame, enum stp_register number, short slot,
		    unsigned long address)
{
	unsigned long from = slot == STP_SLOT_AT_RBP ? frame->registers[STP_RBP] : address + slot;

	if (slot == STP_SLOT_UNCHANGED)
		return;
	if (slot != STP_SLOT_LOST && load(&frame->registers[number], from))
		frame->known |= BIT(number);
	else
		frame->known &= ~BIT(number);
}

static bool leave_signal_frame(struct frame *frame)
{
	unsigned long saved = frame->registers[STP_RSP] + SIGCONTEXT_OFFSET;

	frame->known = TRACKED_REGISTERS;
	frame->is_at_call = false;
	return load(&frame->registers[STP_RIP], saved + offsetof(struct sigcontext_64, ip)) &&
	       load(&frame->registers[STP_RBP], saved + offsetof(struct sigcontext_64, bp)) &&
	       load(&frame->registers[STP_RBX], saved + offsetof(struct sigcontext_64, bx)) &&
	       load(&frame->registers[STP_RSP], saved + offsetof(struct sigcontext_64, sp));
}

static bool follow(struct frame *frame, const struct stp_unwind_row *row)
{
	unsigned long address;

	if (row->rule == STP_UNWIND_SIGNAL)
		return leave_signal_frame(frame);
	if (row->rule == STP_UNWIND_OUTERMOST || !knows(frame, row->base))
		return false;
	address = frame->registers[row->base] + row->offset;
	if (row->rule == STP_UNWIND_INDIRECT) {
		if (!load(&address, address))
			return false;
		address += row->extra;
	}
	if (row->rule == STP_UNWIND_LINKAGE && frame->registers[STP_RIP] % STUB_BYTES >= row->extra)
		address += sizeof(long);

	if (row->rule == STP_UNWIND_REGISTER) {
		if (!knows(frame, row->extra))
			return false;
		frame->registers[STP_RIP] = frame->registers[row->extra];
	} else if (address <= frame->registers[STP_RSP] ||
		   !load_return_address(frame, address - sizeof(long))) {
		return false;
	}
	restore(frame, STP_RBX, row->rbx_slot, address);
	restore(frame, STP_RBP, row->rbp_slot, address);
	frame->registers[STP_RSP] = address;
	frame->known &= TRACKED_REGISTERS;
	frame->is_at_call = true;
	return true;
}

static void unwind(struct stp_context *c, struct frame *frame, struct stp_user_stack *stack)
{
	static const struct stp_unwind_row frame_pointer = {
		.rule = STP_UNWIND_DIRECT,
		.base = STP_RBP,
		.offset = 2 * sizeof(long),
		.rbp_slot = -2 * (short)sizeof(long),
		.rbx_slot = STP_SLOT_LOST,
	};
	const struct stp_unwind_row *row = NULL;
	struct stp_mapping mapping = {};

	while (stack->count < stp_stack_depth()) {
		unsigned long pc = frame->registers[STP_RIP], inside = pc - frame->is_at_call;
		bool is_mapped = stp_find_mapping(c, inside, &mapping);
		char byte;

		/* rbp may have held anything, so its word counts only if it leads to memory. */
		if (!pc || (row == &frame_pointer && !is_mapped &&
			    !stp_platform_load(STP_USER_SPACE, &byte, inside, 1)))
			return;
		stack->frames[stack->count++] = pc;
		row = is_mapped ? stp_find_unwind_row(mapping.image, stp_place_in(&mapping, inside))
				: NULL;
		row = row ?: &frame_pointer;
		if (!follow(frame, row))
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

	if (probed && probed->active_uprobe && regs->ip - probed->xol_vaddr < MAX_UINSN_BYTES)
		return probed->vaddr + (regs->ip - probed->xol_vaddr);
	return regs->ip;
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
	struct frame frame;

	if (c->cached & STP_CACHED_USER_STACK)
		return stack;
	c->cached |= STP_CACHED_USER_STACK;
	stack->count = 0;
	regs = user_registers(c);
	if (!regs)
		return stack;
	memcpy(frame.registers, regs, sizeof(frame.registers));
	frame.registers[STP_RIP] = true_address(regs);
	frame.known = ALL_REGISTERS;
	frame.is_at_call = false;
	if (user_64bit_mode((struct pt_regs *)regs))
		unwind(c, &frame, stack);
	else
		stack->frames[stack->count++] = regs->ip;
	return stack;
}

const struct stp_user_stack *stp_user_stack_from(struct stp_context *c, unsigned long pc,
						 unsigned long sp, unsigned long fp)
{
	struct stp_user_stack *stack = stack_of_this_cpu();
	struct frame frame = {
		.registers = { [STP_RIP] = pc, [STP_RSP] = sp, [STP_RBP] = fp },
		.known = BIT(STP_RIP) | BIT(STP_RSP) | BIT(STP_RBP),
	};

	c->cached = (c->cached & ~STP_CACHED_USER_STACK) | STP_CACHED_MAPPINGS;
	stack->count = 0;
	unwind(c, &frame, stack);
	return stack;
}
