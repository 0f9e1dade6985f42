/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about a task, and how its stack is kept from going. */
#ifndef STP_LINUX_COMPAT_TASKS_H
#define STP_LINUX_COMPAT_TASKS_H

#include <linux/sched.h>
#include <linux/sched/coredump.h>
#include <linux/sched/task_stack.h>
#include <asm/unistd.h>

#include "kernel_features.h"

#ifndef __NR_epoll_pwait2
#define __NR_epoll_pwait2 441
#endif

/* Newer architectures have only the successors of these. */
#ifdef __NR_poll
#define stp_is_older_waiting_call(number)                                                          \
	((number) == __NR_epoll_wait || (number) == __NR_pause || (number) == __NR_poll ||         \
	 (number) == __NR_select)
#else
#define stp_is_older_waiting_call(number) false
#endif

#if STP_HAS_UNDERSCORED_STATE
#define stp_task_state(task) ((task)->__state)
#else
#define stp_task_state(task) ((task)->state)
#endif

#if STP_HAS_CPU_IN_THREAD_INFO
#define stp_task_cpu(task) ((task)->thread_info.cpu)
#else
#define stp_task_cpu(task) ((task)->cpu)
#endif

#ifdef TASK_FROZEN
#define stp_is_frozen(task) (READ_ONCE(stp_task_state(task)) & TASK_FROZEN)
#else
#define stp_is_frozen(task) (READ_ONCE((task)->flags) & PF_FROZEN)
#endif

/* Under RCU. Whether the current task, which has memory, lets its own user debug it. */
#if STP_HAS_EXEC_STATE
#include <linux/sched/exec_state.h>
#define stp_is_dumpable()                                                                          \
	(READ_ONCE(rcu_dereference(current->exec_state)->dumpable) == TASK_DUMPABLE_OWNER)
#else
#define stp_is_dumpable() (get_dumpable(current->mm) == SUID_DUMP_USER)
#endif

/* Under RCU: some task that uses the address space. NULL if that is not known. */
#ifdef CONFIG_MEMCG
#define stp_owner_of(mm) rcu_dereference((mm)->owner)
#else
#define stp_owner_of(mm) ((struct task_struct *)NULL)
#endif

/*
 * Under RCU, with interrupts off: calls `read` if the task's stack is there, and keeps it so.
 * Where RCU does not do that, pi_lock does, since a task takes it to die. If that stays taken, the
 * handler has interrupted its holder, who keeps it.
 */
static inline void stp_with_stack_of(struct task_struct *task,
				     void (*read)(struct task_struct *, void *), void *argument)
{
	bool is_locked = false;

	for (int tries = 1000; !STP_HAS_STACKS_FREED_BY_RCU && !is_locked && tries; tries--)
		is_locked = raw_spin_trylock(&task->pi_lock);
	if (STP_HAS_STACKS_FREED_BY_RCU ? refcount_read(&task->stack_refcount)
					: !(READ_ONCE(task->flags) & PF_EXITING))
		read(task, argument);
	if (is_locked)
		raw_spin_unlock(&task->pi_lock);
}

#endif
