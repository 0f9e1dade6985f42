// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/pid_namespace.h>
#include <linux/user_namespace.h>

#include "abi/services.h"
#include "core/native.h"
#include "namespaces.h"

/* Each keeps its namespace alive. */
static struct pid *viewer;
static const struct cred *viewer_cred;

static void take_from(struct task_struct *task)
{
	viewer = get_task_pid(task, PIDTYPE_PID);
	viewer_cred = get_task_cred(task);
}

int stp_namespaces_choose(pid_t pid)
{
	struct task_struct *task;

	rcu_read_lock();
	task = pid_task(find_vpid(pid), PIDTYPE_PID);
	if (task)
		take_from(task);
	rcu_read_unlock();
	if (viewer)
		return 0;
	stp_namespaces_release();
	return -ESRCH;
}

void stp_namespaces_default_to_current(void)
{
	if (!viewer)
		take_from(current);
}

void stp_namespaces_release(void)
{
	put_pid(viewer);
	put_cred(viewer_cred);
	viewer = NULL;
	viewer_cred = NULL;
}

#define LOAD(field)                                                                                \
	((typeof(field))stp_load(c, STP_KERNEL_SPACE, (unsigned long)&(field), sizeof(field)))

/* A struct pid holds a number for each level of namespace, down to its own. */
STP_LONG_NATIVE(__ns_pid_number, stp_s64 pointer)
{
	const struct pid *id = (const struct pid *)pointer;
	unsigned int level = viewer->level;

	if (!id || LOAD(id->level) < level || c->last_error)
		return 0;
	return LOAD(id->numbers[level].ns) == ns_of_pid(viewer) ? LOAD(id->numbers[level].nr) : 0;
}

STP_LONG_NATIVE(__ns_uid, stp_s64 id)
{
	return from_kuid_munged(viewer_cred->user_ns, KUIDT_INIT(id));
}

STP_LONG_NATIVE(__ns_gid, stp_s64 id)
{
	return from_kgid_munged(viewer_cred->user_ns, KGIDT_INIT(id));
}
