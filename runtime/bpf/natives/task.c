// SPDX-License-Identifier: GPL-2.0
/* The current task. */
#include "../hit.h"

STP_LONG_NATIVE(pid)
{
	return (stp_s64)(bpf_pid_and_tid() >> 32);
}

STP_LONG_NATIVE(tid)
{
	return (stp_u32)bpf_pid_and_tid();
}

STP_STRING_NATIVE(execname)
{
	char name[16];

	bpf_task_name(name, 0);
	stp_string_set(result, name);
}

STP_LONG_NATIVE(cpu)
{
	return (stp_s64)bpf_cpu();
}

STP_LONG_NATIVE(ktime_get_ns)
{
	return (stp_s64)bpf_monotonic_ns();
}
