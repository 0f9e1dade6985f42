// SPDX-License-Identifier: GPL-2.0
/* Perf events, timer.profile and watchpoints. The cookie is the site, and the words registers. */
#include "../hit.h"
#include "../kernel.h"

STP_INLINE void run(const struct stp_site *site, int type)
{
	if (stp_hit_begin(site, type, stp_runner->shared.words))
		stp_hit_run(stp_own_context, site->handler);
}

STP_INLINE _Bool is_in_process(stp_s32 pid)
{
	return (stp_s32)(bpf_pid_and_tid() >> 32) == (pid ?: stp_session.target);
}

void stp_bpf_on_perf(void)
{
	const struct stp_site *site = stp_site_of_cookie();

	if (!site->perf.process || is_in_process(0))
		run(site, _STP_PROBE_HANDLER_PERF);
}

/* execve clears the new program's memory before it says where the code ends. */
static _Bool is_being_loaded(void)
{
	stp_u64 memory, end_of_code;

	bpf_read_kernel(&memory, sizeof(memory), bpf_task() + STP_OFFSET(task_struct, mm));
	bpf_read_kernel(&end_of_code, sizeof(end_of_code),
			memory + STP_OFFSET(mm_struct, end_code));
	return !end_of_code;
}

void stp_bpf_on_watchpoint(void)
{
	const struct stp_site *site = stp_site_of_cookie();

	if (!site->watchpoint.in_process ||
	    (is_in_process(site->watchpoint.pid) && !is_being_loaded()))
		run(site, _STP_PROBE_HANDLER_HWBKPT);
}
