// SPDX-License-Identifier: GPL-2.0
/* Natives about the current task, and about tasks that a script points to. */
#include "../tasks.h"
#include "linux/natives/process_text.h"
#include STP_ARCH_FILE(named_registers.h)

#define NAME_BYTES 16
#define REAL_TIME_PRIORITIES 100
#define USUAL_PRIORITY 120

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
	char name[NAME_BYTES];

	bpf_task_name(name, 0);
	stp_string_set(result, name);
}

STP_LONG_NATIVE(ppid)
{
	return STP_PEEK(int, STP_OF_CURRENT(stp_u64, real_parent), task_struct, tgid);
}

STP_STRING_NATIVE(pexecname)
{
	stp_u64 parent = STP_OF_CURRENT(stp_u64, real_parent);

	stp_load_string(STP_KERNEL_SPACE, result, parent + STP_OFFSET(task_struct, comm),
			NAME_BYTES);
}

static int shared_id(stp_s64 type)
{
	stp_u64 ids = STP_OF_CURRENT(stp_u64, signal) + STP_OFFSET(signal_struct, pids);
	stp_u64 id = stp_peek(ids + type * sizeof(long), sizeof(long));

	return STP_PEEK(int, id + STP_OFFSET(pid, numbers), upid, nr);
}

STP_LONG_NATIVE(pgrp)
{
	return shared_id(STP_ENUMERATOR(PIDTYPE_PGID));
}

STP_LONG_NATIVE(sid)
{
	return shared_id(STP_ENUMERATOR(PIDTYPE_SID));
}

STP_LONG_NATIVE(uid)
{
	return (stp_u32)bpf_gid_and_uid();
}

STP_LONG_NATIVE(gid)
{
	return (stp_s64)(bpf_gid_and_uid() >> 32);
}

STP_LONG_NATIVE(euid)
{
	return STP_PEEK(stp_u32, STP_OF_CURRENT(stp_u64, cred), cred, euid);
}

STP_LONG_NATIVE(egid)
{
	return STP_PEEK(stp_u32, STP_OF_CURRENT(stp_u64, cred), cred, egid);
}

STP_LONG_NATIVE(__task_current)
{
	return (stp_s64)bpf_task();
}

STP_LONG_NATIVE(tool_is_in_task)
{
	/* NMIs, interrupts, and the bit for serving a softirq. */
	const stp_u32 interruptions = 0xff0100;

	return stp_runner->is_host || !(stp_preempt_count() & interruptions);
}

STP_LONG_NATIVE(__syscall_in_progress)
{
	if (STP_OF_CURRENT(stp_u32, flags) & STP_PF_KTHREAD)
		return -1;
	return stp_saved_syscall_number(stp_saved_user_registers());
}

#if STP_HAS_THREAD_POINTER
STP_LONG_NATIVE(__thread_pointer)
{
	struct pt_regs regs;

	bpf_read_kernel(&regs, sizeof(regs), stp_saved_user_registers());
	return (stp_s64)stp_thread_pointer(stp_is_32_bit_process(&regs));
}
#endif

STP_STRING_NATIVE(cmdline_args, stp_s64 first, stp_s64 last, const struct stp_string *separator)
{
	struct stp_sink sink = stp_sink_for_string(result);
	stp_u64 memory = STP_OF_CURRENT(stp_u64, mm);

	stp_put_words(c, &sink, STP_PEEK(stp_u64, memory, mm_struct, arg_start),
		      STP_PEEK(stp_u64, memory, mm_struct, arg_end), first,
		      last < 0 ? __LONG_LONG_MAX__ : last, separator);
	stp_sink_finish_string(&sink, result);
}

STP_STRING_NATIVE(env_var, const struct stp_string *name)
{
	stp_u64 memory = STP_OF_CURRENT(stp_u64, mm);

	stp_find_variable(c, result, STP_PEEK(stp_u64, memory, mm_struct, env_start),
			  STP_PEEK(stp_u64, memory, mm_struct, env_end), name);
}

/* Other tasks. A script may pass any number, so each step is a load that can fail. */

#define OF_TASK(type, member) STP_LOAD(type, task, task_struct, member)
#define CREDENTIAL(member) STP_LOAD(stp_u32, OF_TASK(stp_u64, real_cred), cred, member)
#define TASK_NATIVE(name, value)                                                                   \
	STP_LONG_NATIVE(name, stp_s64 task)                                                        \
	{                                                                                          \
		return value;                                                                      \
	}

TASK_NATIVE(task_pid, OF_TASK(int, tgid))
TASK_NATIVE(task_tid, OF_TASK(int, pid))
TASK_NATIVE(__task_parent, OF_TASK(stp_s64, real_parent))
TASK_NATIVE(task_state, OF_TASK(stp_u32, __state))
TASK_NATIVE(task_cpu, STP_LOAD(stp_u32, task, thread_info, cpu))
TASK_NATIVE(task_prio, OF_TASK(int, prio) - REAL_TIME_PRIORITIES)
TASK_NATIVE(task_nice, OF_TASK(int, static_prio) - USUAL_PRIORITY)
TASK_NATIVE(task_uid, CREDENTIAL(uid))
TASK_NATIVE(task_euid, CREDENTIAL(euid))
TASK_NATIVE(task_gid, CREDENTIAL(gid))
TASK_NATIVE(task_egid, CREDENTIAL(egid))
TASK_NATIVE(__task_utime, OF_TASK(stp_s64, utime))
TASK_NATIVE(__task_stime, OF_TASK(stp_s64, stime))
TASK_NATIVE(__task_start_time, OF_TASK(stp_s64, start_boottime))

STP_STRING_NATIVE(task_execname, stp_s64 task)
{
	stp_load_text(c, result, STP_KERNEL_SPACE, task + STP_OFFSET(task_struct, comm),
		      NAME_BYTES);
}

STP_STRING_NATIVE(d_name, stp_s64 dentry)
{
	const stp_s64 longest = 255;
	stp_s64 name = STP_LOAD(stp_s64, dentry + STP_OFFSET(dentry, d_name), qstr, name);

	if (!c->last_error)
		stp_load_text(c, result, STP_KERNEL_SPACE, name, longest);
}
