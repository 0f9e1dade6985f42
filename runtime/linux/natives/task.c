// SPDX-License-Identifier: GPL-2.0
/* Natives about the current task, and about tasks that a script points to. */
#include <linux/cred.h>
#include <linux/dcache.h>
#include <linux/mm_types.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "../compat/tasks.h"
#include "abi/services.h"
#include "core/native.h"
#include "process_text.h"

/* The current task. Handlers are never preempted, which keeps what RCU protects alive. */

static struct task_struct *parent(void)
{
	return rcu_dereference_sched(current->real_parent);
}

STP_LONG_NATIVE(pid)
{
	return current->tgid;
}

STP_LONG_NATIVE(tid)
{
	return current->pid;
}

/* Of the text in a word; 8 if it goes on. */
static size_t length_in_word(u64 word)
{
	u64 zeros = (word - REPEAT_BYTE(1)) & ~word & REPEAT_BYTE(0x80);

	return zeros ? __ffs(zeros) / BITS_PER_BYTE : sizeof(word);
}

/* Many scripts call it on every hit, so it goes by words. */
STP_STRING_NATIVE(execname)
{
	u64 words[2];
	size_t length;

	if (TASK_COMM_LEN != sizeof(words) || stp_script.limits.string_length < TASK_COMM_LEN) {
		stp_string_set(result, current->comm);
		return;
	}
	__builtin_memcpy(words, current->comm, sizeof(words));
	__builtin_memcpy(result->text, words, sizeof(words));
	length = length_in_word(words[0]);
	if (length == sizeof(u64))
		length += length_in_word(words[1]);
	stp_string_finish(result, length);
}

STP_LONG_NATIVE(ppid)
{
	return parent()->tgid;
}

STP_STRING_NATIVE(pexecname)
{
	stp_string_set(result, parent()->comm);
}

STP_LONG_NATIVE(pgrp)
{
	return pid_nr(task_pgrp(current));
}

STP_LONG_NATIVE(sid)
{
	return pid_nr(task_session(current));
}

STP_LONG_NATIVE(uid)
{
	return __kuid_val(current_uid());
}

STP_LONG_NATIVE(euid)
{
	return __kuid_val(current_euid());
}

STP_LONG_NATIVE(gid)
{
	return __kgid_val(current_gid());
}

STP_LONG_NATIVE(egid)
{
	return __kgid_val(current_egid());
}

STP_LONG_NATIVE(__task_current)
{
	return (unsigned long)current;
}

STP_LONG_NATIVE(__pid2task, stp_s64 pid)
{
	struct task_struct *task;

	if (pid <= 0 || pid > PID_MAX_LIMIT)
		return 0;
	rcu_read_lock();
	task = pid_task(find_pid_ns(pid, &init_pid_ns), PIDTYPE_PID);
	rcu_read_unlock();
	return (unsigned long)task;
}

STP_LONG_NATIVE(next_tid, stp_s64 after)
{
	int number = clamp_t(s64, after, 0, PID_MAX_LIMIT) + 1;
	struct pid *found;

	rcu_read_lock();
	for (; (found = idr_get_next(&init_pid_ns.idr, &number)); number++) {
		stp_owe_work(c, STP_COST_OF_FAR_CACHE_MISS);
		if (pid_task(found, PIDTYPE_PID))
			break;
	}
	rcu_read_unlock();
	return found ? number : 0;
}

STP_LONG_NATIVE(tool_is_in_task)
{
	return in_task();
}

STP_LONG_NATIVE(__syscall_in_progress)
{
	return current->flags & PF_KTHREAD ? -1 : syscall_get_nr(current, task_pt_regs(current));
}

static bool descends_from(struct stp_context *c, struct task_struct *task, stp_s64 root)
{
	while (task->pid) {
		task = rcu_dereference(task->real_parent);
		stp_owe_work(c, STP_COST_OF_NEAR_CACHE_MISS);
		if (task->tgid == root)
			return true;
	}
	return false;
}

/* If `after` has ended meanwhile, the walk starts again. */
STP_LONG_NATIVE(__next_descendant, stp_s64 root, stp_s64 after)
{
	struct task_struct *task;
	pid_t found = 0;

	rcu_read_lock();
	task = (struct task_struct *)stp_fn___pid2task(c, after);
	task = task ? task->group_leader : &init_task;
	while (!found && (task = next_task(task)) != &init_task)
		found = descends_from(c, task, root) ? task->tgid : 0;
	rcu_read_unlock();
	return found;
}

/* Other tasks. A script may pass any number, so each step is a load that can fail. */

static u64 load(struct stp_context *c, const volatile void *address, size_t size)
{
	return c->last_error ? 0 : stp_load(c, STP_KERNEL_SPACE, (unsigned long)address, size);
}

#define LOAD(field) ((typeof(field))load(c, &(field), sizeof(field)))
#define TASK(number) ((struct task_struct *)(number))

#define TASK_NATIVE(name, value)                                                                   \
	STP_LONG_NATIVE(name, stp_s64 pointer)                                                     \
	{                                                                                          \
		struct task_struct *task = TASK(pointer);                                          \
                                                                                                   \
		return (stp_s64)(value);                                                           \
	}

TASK_NATIVE(task_pid, LOAD(task->tgid))
TASK_NATIVE(task_tid, LOAD(task->pid))
TASK_NATIVE(__task_parent, LOAD(task->real_parent))
TASK_NATIVE(task_state, LOAD(stp_task_state(task)))
TASK_NATIVE(task_cpu, LOAD(stp_task_cpu(task)))
TASK_NATIVE(task_prio, LOAD(task->prio) - MAX_RT_PRIO)
TASK_NATIVE(task_nice, PRIO_TO_NICE(LOAD(task->static_prio)))
TASK_NATIVE(task_uid, LOAD(LOAD(task->real_cred)->uid.val))
TASK_NATIVE(task_euid, LOAD(LOAD(task->real_cred)->euid.val))
TASK_NATIVE(task_gid, LOAD(LOAD(task->real_cred)->gid.val))
TASK_NATIVE(task_egid, LOAD(LOAD(task->real_cred)->egid.val))
TASK_NATIVE(__task_utime, LOAD(task->utime))
TASK_NATIVE(__task_stime, LOAD(task->stime))
TASK_NATIVE(__task_start_time, LOAD(task->start_boottime))

STP_STRING_NATIVE(task_execname, stp_s64 task)
{
	stp_load_text(c, result, STP_KERNEL_SPACE, (unsigned long)TASK(task)->comm, TASK_COMM_LEN);
}

STP_STRING_NATIVE(d_name, stp_s64 pointer)
{
	struct dentry *dentry = (struct dentry *)pointer;
	const unsigned char *name = LOAD(dentry->d_name.name);

	if (!c->last_error)
		stp_load_text(c, result, STP_KERNEL_SPACE, (unsigned long)name, NAME_MAX);
}

/* The command line, as far as it is in memory */

STP_STRING_NATIVE(cmdline_args, stp_s64 first, stp_s64 last, const struct stp_string *separator)
{
	struct stp_sink sink = stp_sink_for_string(result);
	struct mm_struct *memory = current->mm;

	if (memory)
		stp_put_words(c, &sink, memory->arg_start, memory->arg_end, first,
			      last < 0 ? S64_MAX : last, separator);
	stp_sink_finish_string(&sink, result);
}
