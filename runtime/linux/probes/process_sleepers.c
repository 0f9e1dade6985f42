// SPDX-License-Identifier: GPL-2.0
/*
 * Gets a sleeping thread onto a CPU without its program noticing. A signal, or anything like one,
 * would fail some calls with EINTR and cut others short. A bare wake-up, such as the kernel itself
 * may give any task at any time, only makes the call test what it waits for and sleep again.
 */
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/wait.h>
#include <asm/syscall.h>

#include "../compat/tasks.h"
#include "process.h"

/* Not every call does that: sigtimedwait() takes any wake-up for a signal. */
static bool goes_back_to_sleep(int system_call)
{
	switch (system_call) {
	case __NR_accept:
	case __NR_accept4:
	case __NR_clock_nanosleep:
	case __NR_epoll_pwait:
	case __NR_epoll_pwait2:
	case __NR_futex:
	case __NR_nanosleep:
	case __NR_ppoll:
	case __NR_pselect6:
	case __NR_read:
	case __NR_readv:
	case __NR_recvfrom:
	case __NR_recvmsg:
	case __NR_restart_syscall:
	case __NR_rt_sigsuspend:
	case __NR_wait4:
	case __NR_waitid:
	case __NR_write:
	case __NR_writev:
		return true;
	default:
		return stp_is_older_waiting_call(system_call);
	}
}

void stp_stir_sleeper(struct task_struct *task)
{
	DECLARE_WAITQUEUE(sleeper, task);

	/* The state comes first: until it sleeps, the thread may not have entered its call. */
	if (smp_load_acquire(&stp_task_state(task)) & TASK_INTERRUPTIBLE &&
	    !(READ_ONCE(task->jobctl) & JOBCTL_TRAP_FREEZE) &&
	    syscall_get_arch(task) & __AUDIT_ARCH_64BIT &&
	    goes_back_to_sleep(syscall_get_nr(task, task_pt_regs(task))))
		default_wake_function(&sleeper, TASK_INTERRUPTIBLE, 0, NULL);
}
