// SPDX-License-Identifier: GPL-2.0
/*
 * process.insn and .insn.block, by x86's trap flag. A trap that nobody claims kills the
 * process, so the flag is never left where this file cannot find it again: it is cleared whenever
 * the registers are about to be copied (at a system call, a signal or a breakpoint), and wiped from
 * what pushf stores.
 */
#include <linux/kdebug.h>
#include <linux/sched/task_stack.h>
#include <linux/stop_machine.h>
#include <asm/debugreg.h>

#include "../compat/uprobe_tasks.h"
#include "../hooks.h"
#include "process.h"

#define LONGEST_INSTRUCTION 15
#define OPCODE_PUSHF 0x9c
#define OPCODE_ESCAPE 0x0f

static const struct stp_step_sites *sites;
static bool is_started;

/* The instruction that a thread has just run, from its opcode on. */
struct instruction {
	u8 opcode, second;
	unsigned long after_opcode;
};

static bool is_prefix(u8 byte)
{
	static const u8 legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
				     0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	return (byte & 0xf0) == 0x40 || memchr(legacy, byte, sizeof(legacy));
}

static struct instruction read_instruction(unsigned long address)
{
	struct instruction found = {};

	for (int i = 0; i < LONGEST_INSTRUCTION; i++)
		if (!stp_platform_load(STP_USER_SPACE, &found.opcode, address++, 1) ||
		    !is_prefix(found.opcode))
			break;
	stp_platform_load(STP_USER_SPACE, &found.second, address, 1);
	found.after_opcode = address;
	return found;
}

static bool took_branch(const struct instruction *last, unsigned long now)
{
	u8 operation = last->second >> 3 & 7;

	switch (last->opcode) {
	case 0x70 ... 0x7f: /* Conditional jumps and loops, with a byte of distance. */
	case 0xe0 ... 0xe3:
		return now != last->after_opcode + 1;
	case OPCODE_ESCAPE: /* Conditional jumps with four. */
		return (last->second & 0xf0) == 0x80 && now != last->after_opcode + 5;
	case 0xc2 ... 0xc3: /* ret */
	case 0xe8 ... 0xe9: /* call, jmp */
	case 0xeb:
		return true;
	case 0xff: /* Indirect calls and jumps. */
		return operation >= 2 && operation <= 5;
	default:
		return false;
	}
}

static void wipe_pushed_trap_flag(unsigned long stack)
{
	u16 flags;

	if (!stp_platform_load(STP_USER_SPACE, &flags, stack, sizeof(flags)))
		return;
	flags &= ~X86_EFLAGS_TF;
	stp_platform_store(STP_USER_SPACE, stack, &flags, sizeof(flags));
}

static void clear_trap_flag(struct stp_thread *thread)
{
	if (thread->has_trap_flag)
		task_pt_regs(thread->task)->flags &= ~X86_EFLAGS_TF;
	thread->has_trap_flag = false;
}

/* A debugger, or a uprobe that is stepping over its instruction, needs the flag for itself. */
static bool may_step(const struct stp_thread *thread)
{
	return stp_session_is_running() && stp_is_followed(thread) && !current->ptrace &&
	       !stp_is_stepping_over_uprobe() &&
	       (sites->exist(STP_PROCESS_INSTRUCTION, thread) ||
		sites->exist(STP_PROCESS_BLOCK, thread));
}

/* Handlers see the instruction that is about to run. */
static void arrive(struct stp_thread *thread, struct pt_regs *regs, bool starts_block)
{
	regs->flags |= X86_EFLAGS_TF;
	thread->has_trap_flag = true;
	/* A string instruction traps after each repetition. */
	if (regs->ip == thread->last_instruction && !starts_block)
		return;
	thread->last_instruction = regs->ip;
	if (starts_block)
		sites->run(STP_PROCESS_BLOCK, thread, regs);
	sites->run(STP_PROCESS_INSTRUCTION, thread, regs);
}

/* Whatever the kernel has sent the thread to, other than the next instruction, starts a block. */
void stp_resume_stepping(struct stp_thread *thread)
{
	struct pt_regs *regs = task_pt_regs(current);

	preempt_disable();
	if (!thread->has_trap_flag && !(regs->flags & X86_EFLAGS_TF) && may_step(thread))
		arrive(thread, regs, regs->ip - thread->last_instruction > LONGEST_INSTRUCTION);
	preempt_enable();
}

static void suspend_stepping(struct stp_thread *thread)
{
	if (!thread || !thread->has_trap_flag)
		return;
	clear_trap_flag(thread);
	stp_queue_errand(current, STP_ERRAND_STEP);
}

static int on_step(struct stp_thread *thread, struct pt_regs *regs)
{
	struct instruction last;

	if (stp_is_stepping_over_uprobe()) {
		stp_queue_errand(current, STP_ERRAND_STEP);
		return NOTIFY_DONE;
	}
	if (!thread->has_trap_flag)
		return NOTIFY_DONE;
	/* A debugger has attached and asked for this step. */
	if (test_thread_flag(TIF_SINGLESTEP)) {
		clear_trap_flag(thread);
		return NOTIFY_DONE;
	}
	last = read_instruction(thread->last_instruction);
	if (last.opcode == OPCODE_PUSHF)
		wipe_pushed_trap_flag(regs->sp);
	clear_trap_flag(thread);
	if (may_step(thread))
		arrive(thread, regs, took_branch(&last, regs->ip));
	return NOTIFY_STOP;
}

static int on_trap(struct notifier_block *block, unsigned long kind, void *data)
{
	const struct die_args *trap = data;
	struct stp_thread *thread;

	if ((kind != DIE_DEBUG && kind != DIE_INT3) || !trap->regs || !user_mode(trap->regs))
		return NOTIFY_DONE;
	thread = stp_find_thread();
	if (thread && kind == DIE_DEBUG && *(const unsigned long *)trap->err & DR_STEP)
		return on_step(thread, trap->regs);
	if (kind == DIE_INT3)
		suspend_stepping(thread);
	return NOTIFY_DONE;
}

/* Ahead of the uprobes' own. */
static struct notifier_block trap_watcher = { .notifier_call = on_trap, .priority = INT_MAX };

static void on_system_call(void *unused, struct pt_regs *regs)
{
	struct stp_thread *thread = stp_find_thread();

	/* The syscall instruction leaves a copy of the flags in r11. */
	if (thread && thread->has_trap_flag && regs->r11 == regs->flags)
		regs->r11 &= ~X86_EFLAGS_TF;
	suspend_stepping(thread);
}

static void on_signal(void *unused)
{
	suspend_stepping(stp_find_thread());
}

static struct stp_hook hooks[] = {
	{ "sys_enter", on_system_call, 1 },
	{ "signal_deliver", on_signal, 1 },
	{},
};

int stp_stepping_start(const struct stp_step_sites *given)
{
	sites = given;
	is_started = true;
	register_die_notifier(&trap_watcher);
	return stp_hook(hooks);
}

static int clear_all_trap_flags(void *unused)
{
	stp_for_each_thread(clear_trap_flag);
	return 0;
}

void stp_stepping_stop(void)
{
	if (!is_started)
		return;
	/* The registers of a thread can be changed only while it is off every CPU. */
	stop_machine(clear_all_trap_flags, NULL, NULL);
	stp_unhook(hooks);
	unregister_die_notifier(&trap_watcher);
}
