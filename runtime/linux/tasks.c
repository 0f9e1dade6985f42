// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "core/native.h"
#include "family.h"
#include "hooks.h"
#include "tasks.h"

/*
 * A bit for each process ID. Unlike the chain of parents, it keeps the orphans. A bit outlives its
 * process, until a fork takes the number again.
 */
static unsigned long *target_set;

bool stp_is_in_target_set(const struct task_struct *task)
{
	return target_set && test_bit(task->tgid, target_set);
}

/* Unlike target_set_pid(), it holds for a process that is exiting. */
STP_LONG_NATIVE(__target_set_has, stp_s64 process)
{
	return target_set && process > 0 && process < PID_MAX_LIMIT &&
	       test_bit(process, target_set);
}

STP_LONG_NATIVE(target_set_pid, stp_s64 process)
{
	struct task_struct *leader;
	bool is_alive;

	if (!stp_fn___target_set_has(c, process))
		return 0;
	if (process == current->tgid)
		return 1;
	rcu_read_lock();
	leader = pid_task(find_pid_ns(process, &init_pid_ns), PIDTYPE_TGID);
	is_alive = leader && atomic_read(&leader->signal->live);
	rcu_read_unlock();
	return is_alive;
}

static void add_living_descendants(void)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process)
	{
		struct task_struct *ancestor = process;

		while (ancestor->pid && ancestor->tgid != stp_session.target)
			ancestor = rcu_dereference(ancestor->real_parent);
		if (ancestor->pid)
			set_bit(process->tgid, target_set);
	}
	rcu_read_unlock();
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	if (thread_group_leader(child))
		assign_bit(child->tgid, target_set, stp_is_in_target_set(parent));
}

/* Not its ID, which an exec can change and all idle threads share. */
stp_u64 stp_platform_thread(void)
{
	return (unsigned long)current;
}

/* Probes can fire in a thread until it has been switched out for the last time, and this is later.
 */
static void on_free(void *unused, struct task_struct *task)
{
	stp_forget_thread((unsigned long)task);
}

/* First at a fork, so that the families find the child in place. */
static struct stp_hook fork_hooks[] = { { "sched_process_fork", on_fork, 2 }, {} };
static struct stp_hook free_hooks[] = { { "sched_process_free", on_free }, {} };

static int follow_target(void)
{
	int error;

	target_set = stp_allocate_table(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long));
	error = target_set ? stp_hook(fork_hooks) : -ENOMEM;
	if (!error)
		add_living_descendants();
	return error;
}

int stp_tasks_start(bool needs_target_set)
{
	int error = stp_script.thread_bytes ? stp_hook(free_hooks) : 0;

	if (!error && stp_session.target && (needs_target_set || stp_script.asks_for_target_set))
		error = follow_target();
	return error;
}

void stp_tasks_stop(void)
{
	stp_unhook(fork_hooks);
	stp_unhook(free_hooks);
}

void stp_tasks_release(void)
{
	stp_platform_free(xchg(&target_set, NULL));
}
