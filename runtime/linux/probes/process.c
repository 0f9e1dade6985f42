// SPDX-License-Identifier: GPL-2.0
/*
 * The life and the system calls of processes and threads. A fork is traced in the parent, and a
 * process may have started before the script, so those threads run their begin probes as an errand.
 * One that is in a system call runs them sooner, as it next leaves its CPU.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "../compat/parts.h"
#include "../compat/timers.h"
#include "../hooks.h"
#include "../tasks.h"
#include "../userspace/programs.h"
#include "process.h"

struct member {
	const struct stp_site *site;
	struct stp_process_filter filter;
};

#define SYSCALL_EVENTS (BIT(STP_PROCESS_SYSCALL) | BIT(STP_PROCESS_SYSCALL_RETURN))
#define STEP_EVENTS (BIT(STP_PROCESS_INSTRUCTION) | BIT(STP_PROCESS_BLOCK))
#define BEGIN_EVENTS (BIT(STP_PROCESS_BEGIN) | BIT(STP_THREAD_BEGIN))

static struct member *members;
static unsigned int member_count;
/* A bit for each event that has a site. */
static unsigned long events;

#define for_each_member(member)                                                                    \
	for (const struct member *member = members; member < members + member_count; member++)

/* A bit for each event that has a site for this task. */
static unsigned long events_for(const struct task_struct *task, const struct inode *program)
{
	unsigned long found = 0;

	for_each_member(member)
		if (stp_filter_takes(&member->filter, task, program))
			found |= BIT(member->site->process.event);
	return found;
}

static bool has_site(enum stp_process_event event, const struct stp_thread *thread)
{
	return events_for(thread->task, thread->program) & BIT(event);
}

static int probe_type_of(enum stp_process_event event)
{
	if (BIT(event) & SYSCALL_EVENTS)
		return _STP_PROBE_HANDLER_UTRACE_SYSCALL;
	return BIT(event) & STEP_EVENTS ? _STP_PROBE_HANDLER_ITRACE : _STP_PROBE_HANDLER_UTRACE;
}

static void describe_system_call(stp_u64 *arguments, enum stp_process_event event,
				 struct pt_regs *regs)
{
	arguments[0] = syscall_get_nr(current, regs);
	if (event == STP_PROCESS_SYSCALL)
		syscall_get_arguments(current, regs, (unsigned long *)&arguments[1]);
	else
		arguments[1] = syscall_get_return_value(current, regs);
}

static void run_sites(enum stp_process_event event, const struct inode *program,
		      struct pt_regs *regs)
{
	for_each_member(member) {
		const struct stp_site *site = member->site;
		struct stp_hit hit;

		if (site->process.event != event ||
		    !stp_filter_takes(&member->filter, current, program) ||
		    !stp_hit_begin(&hit, site, probe_type_of(event), regs))
			continue;
		if (BIT(event) & SYSCALL_EVENTS)
			describe_system_call(hit.c->state.arguments, event, regs);
		stp_hit_run(&hit, site->handler);
		stp_hit_end(&hit);
	}
}

static void run_event(enum stp_process_event event, const struct stp_thread *thread,
		      struct pt_regs *regs)
{
	run_sites(event, thread->program, regs);
}

static const struct stp_step_sites step_sites = { has_site, run_event };

/* Life */

static void run_begin_sites(struct stp_thread *thread)
{
	if (!stp_is_followed(thread) || xchg(&thread->has_begun, true))
		return;
	run_event(thread_group_leader(current) ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN, thread,
		  task_pt_regs(current));
}

void stp_begin_thread(struct stp_thread *thread)
{
	/* The family's tables go once a grace period has passed since the script stopped. */
	rcu_read_lock();
	if (stp_session_is_running())
		run_begin_sites(thread);
	rcu_read_unlock();
}

static void begin_ahead_of_errand(void)
{
	struct stp_thread *thread = READ_ONCE(current->task_works) ? stp_find_thread() : NULL;

	if (thread && READ_ONCE(thread->errands) & BIT(STP_ERRAND_BEGIN))
		stp_begin_thread(thread);
}

static void on_switch(void *unused, bool is_preempted, struct task_struct *previous,
		      struct task_struct *next, unsigned int previous_state)
{
	begin_ahead_of_errand();
}

static void end_thread(struct stp_thread *thread)
{
	if (!thread || !stp_is_followed(thread))
		return;
	/* It may have been killed before it could run its errand. */
	run_begin_sites(thread);
	run_event(thread_group_leader(current) ? STP_PROCESS_END : STP_THREAD_END, thread,
		  task_pt_regs(current));
	thread->is_followed = false;
	thread->has_begun = false;
}

/* For the current thread, or a new one. */
static void follow_if_probed(struct task_struct *task)
{
	const struct inode *program = stp_program_of(task->mm);
	unsigned long wanted = program ? events_for(task, program) & ~SYSCALL_EVENTS : 0;

	if (!wanted || !stp_adopt_thread(task, program))
		return;
	if (wanted & BEGIN_EVENTS)
		stp_queue_errand(task, STP_ERRAND_BEGIN);
	if (wanted & STEP_EVENTS)
		stp_queue_errand(task, STP_ERRAND_STEP);
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	if (stp_session_is_running() && !(child->flags & (PF_KTHREAD | PF_IO_WORKER)))
		follow_if_probed(child);
}

/* One program ends and another begins. */
static void on_exec(void *unused, struct task_struct *task)
{
	struct stp_thread *thread;

	if (!stp_session_is_running())
		return;
	end_thread(stp_find_thread());
	follow_if_probed(task);
	/* At once, so that it comes before the return from execve. */
	thread = stp_find_thread();
	if (thread)
		run_begin_sites(thread);
}

static void on_exit(void *unused, struct task_struct *task)
{
	end_thread(stp_find_thread());
}

/* It is still a copy of staprun, and begins with its exec. */
static bool is_held_command(struct task_struct *task)
{
	return task->tgid == stp_session.target && task->flags & PF_FORKNOEXEC &&
	       rcu_dereference(task->real_parent)->tgid == stp_session.controller;
}

static void adopt(struct task_struct *task)
{
	const struct inode *program;
	unsigned long wanted;

	task_lock(task);
	program = stp_program_of(task->mm);
	task_unlock(task);
	wanted = program ? events_for(task, program) & ~SYSCALL_EVENTS : 0;
	if (!wanted || !stp_adopt_thread(task, program))
		return;
	if (wanted & BIT(thread_group_leader(task) ? STP_PROCESS_BEGIN : STP_THREAD_BEGIN))
		stp_queue_errand_then(task, STP_ERRAND_BEGIN, stp_stir_sleeper);
	if (wanted & STEP_EVENTS)
		stp_queue_errand(task, STP_ERRAND_STEP);
}

static void adopt_running_threads(void)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task)
		if (!(task->flags & (PF_KTHREAD | PF_IO_WORKER)) && !is_held_command(task))
			adopt(task);
	rcu_read_unlock();
}

/* A process that joins the target cgroup begins there and then. */
void stp_join_thread(struct stp_thread *thread)
{
	rcu_read_lock();
	if (stp_session_is_running()) {
		follow_if_probed(current);
		run_begin_sites(thread);
	}
	rcu_read_unlock();
}

static void adopt_sleepers(struct work_struct *work)
{
	if (stp_session_is_running())
		adopt_running_threads();
}

static DECLARE_WORK(adoption_work, adopt_sleepers);

void stp_adopt_sleepers_soon(void)
{
	if (events & BEGIN_EVENTS)
		queue_work(system_dfl_wq, &adoption_work);
}

/* System calls */

static void on_system_call(void *unused, struct pt_regs *regs)
{
	run_sites(STP_PROCESS_SYSCALL, stp_program_of(current->mm), regs);
}

static void on_system_call_return(void *unused, struct pt_regs *regs)
{
	begin_ahead_of_errand();
	run_sites(STP_PROCESS_SYSCALL_RETURN, stp_program_of(current->mm), regs);
}

/* The family */

static struct stp_hook life_hooks[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
	{},
};
static struct stp_hook switch_hooks[] = { { "sched_switch", on_switch, 1 }, {} };
static struct stp_hook call_hooks[] = { { "sys_enter", on_system_call }, {} };
static struct stp_hook return_hooks[] = { { "sys_exit", on_system_call_return }, {} };

static int attach(void)
{
	const struct stp_site *site;
	int error = 0;

	members = stp_allocate_table(stp_count_sites(STP_FAMILY_PROCESS), sizeof(*members));
	if (!members)
		return -ENOMEM;
	stp_for_each_site(site, STP_FAMILY_PROCESS) {
		struct member *member = &members[member_count++];

		member->site = site;
		events |= BIT(site->process.event);
		error = stp_make_filter(&member->filter, site, site->process.process,
					site->process.pid);
		if (error)
			return error;
		if (BIT(site->process.event) & STEP_EVENTS && !member->filter.program &&
		    !member->filter.pid && !stp_has_target_set())
			return stp_refuse_site(site, -EINVAL,
					       "stepping every process would stall the machine; "
					       "name one, or use -c or -x");
	}
	if (events & STEP_EVENTS)
		error = STP_HAS_STEP_PART ? stp_stepping_start(&step_sites) : -EOPNOTSUPP;
	if (!error && events & ~SYSCALL_EVENTS)
		error = stp_hook(life_hooks);
	if (!error && events & BEGIN_EVENTS)
		error = stp_hook(switch_hooks);
	if (!error && events & BIT(STP_PROCESS_SYSCALL))
		error = stp_hook(call_hooks);
	if (!error && events & BIT(STP_PROCESS_SYSCALL_RETURN))
		error = stp_hook(return_hooks);
	return error;
}

static void detach(void)
{
	stp_unhook(return_hooks);
	stp_unhook(call_hooks);
	stp_unhook(switch_hooks);
	stp_unhook(life_hooks);
	if (STP_HAS_STEP_PART)
		stp_stepping_stop();
}

static void release(void)
{
	cancel_work_sync(&adoption_work);
	stp_platform_free(members);
}

const struct stp_family_ops stp_process_family = {
	.attach = attach,
	.begun = adopt_running_threads,
	.detach = detach,
	.wait = stp_wait_for_rcu,
	.release = release,
};
