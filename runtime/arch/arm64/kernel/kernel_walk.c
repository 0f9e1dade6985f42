// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks, by their frame records. The kernel exports no unwinder that starts from registers.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>

#include "call_frame.h"
#include "instructions.h"
#include "linux/compat/kretprobes.h"
#include "linux/frame.h"
#include "linux/natives/kernel_walk.h"

/* How far into a function it is checked that there is no frame yet. */
#define MOST_SCANNED_INSTRUCTIONS 96

struct frame_record {
	unsigned long fp, lr;
};

struct walk {
	struct task_struct *task;
	unsigned long fp;
	/* The next record lies between these, or else on the task's own stack. */
	unsigned long lowest, end;
};

static struct walk walk_from(struct task_struct *task, unsigned long fp, unsigned long on_stack)
{
	/* Every stack has this size and alignment. */
	unsigned long low = ALIGN_DOWN(on_stack, THREAD_SIZE);

	return (struct walk){ task, fp, low, low + THREAD_SIZE };
}

/* The authentication code lies in the bits above the address, which in the kernel's are all set. */
static unsigned long without_signature(unsigned long address)
{
	return address | GENMASK_ULL(63, vabits_actual);
}

static bool is_landing(unsigned long address)
{
	u64 code;

	return IS_ALIGNED(address, STP_LANDING_ALIGNMENT) &&
	       stp_platform_load(STP_KERNEL_SPACE, &code, address, sizeof(code)) &&
	       code == STP_LANDING_CODE;
}

static const struct frame_record *next_record(struct walk *walk)
{
	unsigned long own = (unsigned long)task_stack_page(walk->task);

	if (walk->fp - own < THREAD_SIZE && walk->end != own + THREAD_SIZE)
		*walk = walk_from(walk->task, walk->fp, own);
	if (!IS_ALIGNED(walk->fp, sizeof(long)) || walk->fp < walk->lowest ||
	    walk->fp > walk->end - sizeof(struct frame_record))
		return NULL;
	walk->lowest = walk->fp + sizeof(struct frame_record);
	return (void *)walk->fp;
}

/* An exception's record is within its saved registers. Newer kernels leave it empty. */
static const struct pt_regs *registers_around(const struct frame_record *record, unsigned long fp,
					      unsigned long lr)
{
	const struct pt_regs *regs = (void *)record - offsetof(struct pt_regs, stackframe);

	if ((unsigned long)record % THREAD_SIZE < offsetof(struct pt_regs, stackframe))
		return NULL;
	if (!fp && !lr)
		return regs;
	return READ_ONCE_NOCHECK(regs->pc) == lr && READ_ONCE_NOCHECK(regs->regs[29]) == fp ? regs
											    : NULL;
}

/* Where a function returns to, given its x30 and x29, past any kretprobe. */
static unsigned long true_link(struct task_struct *task, unsigned long lr, unsigned long fp)
{
	return without_signature(stp_address_behind_kretprobes(task, fp) ?: lr);
}

/* Gives the caller's address, and moves on to its frame. 0 at the end. */
static unsigned long step(struct walk *walk)
{
	const struct frame_record *record = next_record(walk);
	const struct pt_regs *regs;
	unsigned long lr;

	if (!record || (void *)record == (void *)&task_pt_regs(walk->task)->stackframe)
		return 0;
	walk->fp = READ_ONCE_NOCHECK(record->fp);
	lr = READ_ONCE_NOCHECK(record->lr);
	regs = registers_around(record, walk->fp, lr);
	if (!regs)
		return true_link(walk->task, lr, walk->fp);
	walk->fp = READ_ONCE_NOCHECK(regs->regs[29]);
	return user_mode(regs) ? 0 : READ_ONCE_NOCHECK(regs->pc);
}

/* False if the stack is full. */
static bool add_frame(struct stp_cpu_state *cpu, unsigned long address)
{
	if (is_landing(address))
		return true;
	cpu->stack_is_cut = cpu->frame_count == stp_stack_depth();
	if (!cpu->stack_is_cut)
		cpu->frames[cpu->frame_count++] = address;
	return !cpu->stack_is_cut;
}

/* Whether x30 is from the call of a function that has got to `pc` without making a frame. */
static bool has_no_frame_yet(unsigned long pc, unsigned long lr)
{
	u32 code[MOST_SCANNED_INSTRUCTIONS], call;
	unsigned long start;

	if (!stp_platform_load(STP_KERNEL_SPACE, &call, lr - sizeof(call), sizeof(call)) ||
	    !stp_is_direct_call(call))
		return false;
	start = stp_target_of_call(call, lr - sizeof(call));
	if (pc - start > sizeof(code) ||
	    !stp_platform_load(STP_KERNEL_SPACE, code, start, pc - start))
		return false;
	for (size_t i = 0; i < (pc - start) / sizeof(u32); i++)
		if (stp_sets_frame_pointer(code[i]))
			return false;
	return true;
}

/* The caller, if no frame record has it. Else 0. */
static unsigned long hidden_caller(const struct stp_context *c, unsigned long pc)
{
	unsigned long lr = c->regs->regs[30], fp = c->regs->regs[29];

	if (c->probe_type == _STP_PROBE_HANDLER_KRETPROBE && c->state.code.return_address)
		return true_link(current, c->state.code.return_address, fp);
	if (c->site->family == STP_FAMILY_KPROBE && c->site->kprobe.is_function_start)
		return true_link(current, lr, fp);
	return has_no_frame_yet(pc, without_signature(lr)) ? without_signature(lr) : 0;
}

noinline void stp_walk_from_hit(struct stp_context *c, struct stp_cpu_state *cpu)
{
	struct walk walk = walk_from(current, (unsigned long)__builtin_frame_address(0),
				     current_stack_pointer);
	unsigned long address;

	if (c->regs && user_mode(c->regs))
		return;
	if (c->regs) {
		bool is_kprobe = c->probe_type == _STP_PROBE_HANDLER_KPROBE ||
				 c->probe_type == _STP_PROBE_HANDLER_KRETPROBE;

		address = is_kprobe ? c->state.code.address : c->regs->pc;
		cpu->frames[cpu->frame_count++] = address;
		address = hidden_caller(c, address);
		if (address)
			add_frame(cpu, address);
		walk.fp = c->regs->regs[29];
	}
	while ((address = step(&walk))) {
		/* With no registers, the walk starts among the handler's own frames. */
		if ((cpu->frame_count || !within_module(address, THIS_MODULE)) &&
		    !add_frame(cpu, address))
			break;
	}
}

void stp_walk_task(struct task_struct *task, bool (*take)(unsigned long address, void *argument),
		   void *argument)
{
	const struct cpu_context *saved = &task->thread.cpu_context;
	struct walk walk = walk_from(task, saved->fp, (unsigned long)task_stack_page(task));
	unsigned long address = without_signature(saved->pc);

	while (address && (is_landing(address) || take(address, argument)))
		address = step(&walk);
}
