// SPDX-License-Identifier: GPL-2.0
/* Follows tasks as they come and go: for the target set, and to free the threads' own variables. */
#include "target_set.h"

#include "tasks.h"

/* What is read may be freed meanwhile, so no walk goes on for ever. */
#define MOST_ANCESTORS 4096

#define POINTER(object, structure, member) STP_PEEK(stp_u64, object, structure, member)
#define NUMBER(object, structure, member) STP_PEEK(stp_s32, object, structure, member)

stp_u64 *stp_target_set;
stp_u64 stp_target_cgroup;
static _Bool target_cgroup_is_removed;

/* The main thread, or 0. */
static stp_u64 find_process(stp_s64 process)
{
	stp_u64 task = stp_task_of_pid(process);

	return task && NUMBER(task, task_struct, tgid) == process ? task : 0;
}

/* The cgroup */

void stp_bpf_host_describe_cgroup(stp_u64 id, _Bool is_removed)
{
	stp_target_cgroup = id;
	target_cgroup_is_removed = is_removed;
}

STP_LONG_NATIVE(target_cgroup)
{
	return (stp_s64)stp_target_cgroup;
}

STP_LONG_NATIVE(__target_cgroup_is_removed)
{
	return target_cgroup_is_removed;
}

/* staprun may be in there too, and its writing of the output would make more output. */
STP_COLD _Bool stp_is_in_target_cgroup(stp_u64 task)
{
	stp_u64 group = POINTER(POINTER(task, task_struct, cgroups), css_set, dfl_cgrp);
	stp_s32 process = NUMBER(task, task_struct, tgid);

	if (!process || process == stp_session.controller)
		return 0;
	for (int i = 0; i < MOST_ANCESTORS && group; i++) {
		if (POINTER(POINTER(group, cgroup, kn), kernfs_node, id) == stp_target_cgroup)
			return 1;
		/* A cgroup starts with its own state. */
		group = POINTER(group, cgroup_subsys_state, parent);
	}
	return 0;
}

/* The set */

static STP_COLD STP_NOT_INLINE _Bool target_cgroup_has(stp_s64 process)
{
	_Bool is_current = process == (stp_s64)(bpf_pid_and_tid() >> 32);

	return stp_is_in_target_cgroup(is_current ? bpf_task() : find_process(process));
}

static STP_COLD STP_NOT_INLINE _Bool is_alive(stp_s64 process)
{
	return NUMBER(POINTER(find_process(process), task_struct, signal), signal_struct, live);
}

/* Unlike target_set_pid(), it holds for a process that is exiting. */
STP_LONG_NATIVE(__target_set_has, stp_s64 process)
{
	if (process <= 0 || process >= STP_PID_LIMIT)
		return 0;
	return stp_target_cgroup ? target_cgroup_has(process) : stp_target_set_has(process);
}

STP_LONG_NATIVE(target_set_pid, stp_s64 process)
{
	return stp_fn___target_set_has(c, process) &&
	       (process == (stp_s64)(bpf_pid_and_tid() >> 32) || is_alive(process));
}

STP_INLINE void assign(stp_u32 process, _Bool is_member)
{
	stp_u64 *word = &stp_target_set[process % STP_PID_LIMIT / 64], bit = 1ULL << process % 64;

	if (is_member)
		__atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
	else
		__atomic_fetch_and(word, ~bit, __ATOMIC_RELAXED);
}

_Bool stp_bpf_on_target_prepare(void)
{
	if (!stp_session.target || stp_target_cgroup)
		return 1;
	stp_target_set = stp_platform_allocate(STP_PID_LIMIT / 8);
	return stp_target_set;
}

/* The host calls it for each process that it sees, once forks are followed. */
void stp_bpf_on_target_candidate(stp_u32 pid)
{
	stp_u64 task = stp_task_of_pid(pid);
	stp_s32 process = NUMBER(task, task_struct, tgid), ancestor = process;

	for (int i = 0; i < MOST_ANCESTORS && ancestor && ancestor != stp_session.target; i++) {
		task = POINTER(task, task_struct, real_parent);
		ancestor = NUMBER(task, task_struct, tgid);
	}
	if (ancestor == stp_session.target)
		assign(process, 1);
}

void stp_bpf_on_target_fork(void)
{
	stp_u64 child = stp_runner->shared.words[1];
	stp_s32 process = NUMBER(child, task_struct, tgid);

	if (process == NUMBER(child, task_struct, pid))
		assign(process, stp_target_set_has(bpf_pid_and_tid() >> 32));
}

/* Probes can fire in a thread until it is switched out for the last time, and this is later. */
void stp_bpf_on_task_free(void)
{
	stp_forget_thread(stp_runner->shared.words[0]);
}
