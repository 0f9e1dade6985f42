/* SPDX-License-Identifier: GPL-2.0 */
/* Which processes -c, -x and --cgroup choose. A task is an address in the kernel. */
#ifndef STP_BPF_TARGET_SET_H
#define STP_BPF_TARGET_SET_H

#include "hit.h"

#define STP_PID_LIMIT (1U << 22)

/* A bit for each process ID, with -c or -x. It keeps orphans, and outlives its process. */
extern stp_u64 *stp_target_set;
/* An ID, or 0. */
extern stp_u64 stp_target_cgroup;

_Bool stp_is_in_target_cgroup(stp_u64 task);

STP_INLINE _Bool stp_target_set_has(stp_u32 process)
{
	return stp_target_set && stp_target_set[process / 64] >> process % 64 & 1;
}

/* Whether a site is for the current process. With no `pid`, it takes the target set or else all. */
STP_INLINE _Bool stp_takes_current_process(stp_s32 pid)
{
	stp_s32 process = (stp_s32)(bpf_pid_and_tid() >> 32);

	/* Probing staprun would feed the script its own output. */
	if (process == stp_session.controller)
		return 0;
	if (pid)
		return process == pid;
	if (stp_target_cgroup)
		return stp_is_in_target_cgroup(bpf_task());
	return !stp_session.target || stp_target_set_has(process);
}

#endif
