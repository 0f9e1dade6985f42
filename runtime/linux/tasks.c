// SPDX-License-Identifier: GPL-2.0
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>

#include "compat/cgroups.h"
#include "core/native.h"
#include "family.h"
#include "hooks.h"
#include "tasks.h"

/*
 * A bit for each process ID. Unlike the chain of parents, it keeps the orphans. A bit outlives its
 * process, until a fork takes the number again. With a cgroup the kernel knows the members, and
 * the bits only tell which processes have been among them.
 */
static unsigned long *target_set;
static struct cgroup *target_cgroup;
static void (*note_move)(struct task_struct *process);
static atomic_long_t move_count;

int stp_choose_target_cgroup(int descriptor)
{
	struct cgroup *group = stp_cgroup_get(descriptor);

	if (!IS_ERR(group))
		target_cgroup = group;
	return PTR_ERR_OR_ZERO(group);
}

void stp_release_target_cgroup(void)
{
	if (target_cgroup)
		stp_cgroup_put(target_cgroup);
}

bool stp_has_target_cgroup(void)
{
	return target_cgroup;
}

bool stp_has_target_set(void)
{
	return target_cgroup || stp_session.target;
}

STP_LONG_NATIVE(target_cgroup)
{
	return target_cgroup ? stp_cgroup_id(target_cgroup) : 0;
}

STP_LONG_NATIVE(__target_cgroup_is_removed)
{
	return target_cgroup && stp_cgroup_is_removed(target_cgroup);
}

/* staprun may be in there too, and its writing of the output would make more output. */
static bool is_in_target_cgroup(const struct task_struct *task)
{
	bool is_inside;

	rcu_read_lock();
	is_inside = stp_cgroup_is_under(stp_cgroup_of(task), target_cgroup);
	rcu_read_unlock();
	return is_inside && task->tgid && task->tgid != stp_session.controller;
}

static bool target_cgroup_has(pid_t process)
{
	struct task_struct *task = current;
	bool is_inside;

	rcu_read_lock();
	if (process != task->tgid)
		task = pid_task(find_pid_ns(process, &init_pid_ns), PIDTYPE_TGID);
	is_inside = task && is_in_target_cgroup(task);
	rcu_read_unlock();
	return is_inside;
}

bool stp_is_in_target_set(const struct task_struct *task)
{
	if (target_cgroup)
		return is_in_target_cgroup(task);
	return target_set && test_bit(task->tgid, target_set);
}

/* Unlike target_set_pid(), it holds for a process that is exiting. */
STP_LONG_NATIVE(__target_set_has, stp_s64 process)
{
	if (process <= 0 || process >= PID_MAX_LIMIT)
		return 0;
	if (target_cgroup)
		return target_cgroup_has(process);
	return target_set && test_bit(process, target_set);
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

long stp_count_cgroup_moves(void)
{
	return atomic_long_read_acquire(&move_count); /* Pairs with report_move(). */
}

static void report_move(struct task_struct *process)
{
	/* A full barrier, for stp_count_cgroup_moves(): whoever counts a move also sees it. */
	atomic_long_inc_return(&move_count);
	note_move(process);
}

/* The kernel holds a lock, with interrupts off. The move may be in a hierarchy of cgroup 1. */
static void on_move(void *unused, struct cgroup *to, const char *path, struct task_struct *task,
		    bool is_whole_process)
{
	bool is_inside = is_in_target_cgroup(task);
	bool was_inside = is_inside ? test_and_set_bit(task->tgid, target_set)
				    : test_and_clear_bit(task->tgid, target_set);

	if (is_inside || was_inside)
		report_move(task);
}

/* clone3() can start a child in another cgroup, and that is not traced as a move. */
static void on_fork_with_cgroup(void *unused, struct task_struct *parent, struct task_struct *child)
{
	bool is_inside = is_in_target_cgroup(child);

	if (!thread_group_leader(child))
		return;
	assign_bit(child->tgid, target_set, is_inside);
	if (is_inside != is_in_target_cgroup(parent))
		report_move(child);
}

static struct stp_hook cgroup_hooks[] = {
	{ "cgroup_attach_task", on_move, 2 },
	{ "sched_process_fork", on_fork_with_cgroup, 2 },
	{},
};

int stp_follow_cgroup_moves(void (*note)(struct task_struct *process))
{
	struct task_struct *process;
	int error;

	note_move = note;
	target_set = stp_allocate_table(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long));
	error = target_set ? stp_hook(cgroup_hooks) : -ENOMEM;
	if (error)
		return error;
	rcu_read_lock();
	for_each_process(process)
	{
		if (is_in_target_cgroup(process))
			set_bit(process->tgid, target_set);
	}
	rcu_read_unlock();
	return 0;
}

int stp_tasks_start(bool needs_target_set)
{
	int error = stp_script.thread_bytes ? stp_hook(free_hooks) : 0;

	if (!error && stp_session.target && !target_cgroup &&
	    (needs_target_set || stp_script.asks_for_target_set))
		error = follow_target();
	return error;
}

void stp_tasks_stop(void)
{
	stp_unhook(cgroup_hooks);
	stp_unhook(fork_hooks);
	stp_unhook(free_hooks);
}

void stp_tasks_release(void)
{
	stp_platform_free(xchg(&target_set, NULL));
}
