// SPDX-License-Identifier: GPL-2.0
/* Perf events, timer.profile and watchpoints. The cookie is a source, and the words registers. */
#include "../../abi/bpf_calls.h"
#include "../programs.h"
#include "../stack_room.h"

#define SOURCE ((const struct stp_perf_source *)stp_runner->shared.cookie)
#define SITE ((const struct stp_site *)SOURCE->site)

STP_INLINE void run(const struct stp_site *site, int type)
{
	if (stp_hit_begin_with_room(site, type, stp_runner->shared.words))
		stp_hit_run(stp_own_context, site->handler);
}

STP_INLINE _Bool is_in_process(stp_s32 pid)
{
	return (stp_s32)(bpf_pid_and_tid() >> 32) == (pid ?: stp_session.target);
}

static _Bool is_for_current_task(void)
{
	stp_u64 program;

	if (stp_target_cgroup && !stp_is_in_target_cgroup(bpf_task()))
		return 0;
	if (!SOURCE->program)
		return stp_target_cgroup || is_in_process(0);
	program = STP_WORD_OF(stp_current_memory(), mm_struct, exe_file);
	return STP_WORD_OF(program, file, f_inode) == SOURCE->program;
}

void stp_bpf_on_perf(void)
{
	if (!SITE->perf.process || is_for_current_task())
		run(SITE, _STP_PROBE_HANDLER_PERF);
}

/* These three are for the host. */

void stp_bpf_on_perf_throttled(const struct stp_site *site, unsigned long count)
{
	stp_count_loss(STP_LOSS_THROTTLE, site, count);
}

stp_u64 stp_bpf_on_perf_opened_inode(stp_u32 descriptor)
{
	return stp_bpf_programs_opened_inode(descriptor);
}

_Bool stp_bpf_on_perf_has_cgroup(void)
{
	return stp_target_cgroup;
}

/* execve clears the new program's memory before it says where the code ends. */
static _Bool is_being_loaded(void)
{
	return !STP_WORD_OF(stp_current_memory(), mm_struct, end_code);
}

void stp_bpf_on_watchpoint(void)
{
	const struct stp_site *site = SITE;

	if (!site->watchpoint.in_process ||
	    (is_in_process(site->watchpoint.pid) && !is_being_loaded()))
		run(site, _STP_PROBE_HANDLER_HWBKPT);
}
