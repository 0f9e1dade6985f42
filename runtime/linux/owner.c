// SPDX-License-Identifier: GPL-2.0
#include <linux/capability.h>
#include <linux/cred.h>

#include "compat/tasks.h"
#include "core/native.h"
#include "core/session.h"
#include "owner.h"

static kuid_t owner = INVALID_UID;
static bool has_credentials;
static u32 credentials;

void stp_set_credentials(u32 groups)
{
	has_credentials = true;
	credentials = groups;
}

int stp_set_owner(u32 uid)
{
	owner = make_kuid(current_user_ns(), uid);
	return uid_valid(owner) ? 0 : -EINVAL;
}

void stp_announce_owner(void)
{
	struct stp_owner_message message = { from_kuid_munged(current_user_ns(), owner) };

	if (uid_valid(owner) && !uid_eq(owner, GLOBAL_ROOT_UID))
		stp_platform_send(STP_OWNER, (const char *)&message, sizeof(message));
}

/* Each group may also run what the lesser ones may. */
static const struct level {
	u32 privilege, accepted;
	const char *name, *groups;
} levels[] = {
	{ STP_PRIVILEGE_STAPUSR,
	  STP_PRIVILEGE_STAPUSR | STP_PRIVILEGE_STAPSYS | STP_PRIVILEGE_STAPDEV, "stapusr",
	  "stapusr, stapsys or stapdev" },
	{ STP_PRIVILEGE_STAPSYS, STP_PRIVILEGE_STAPSYS | STP_PRIVILEGE_STAPDEV, "stapsys",
	  "stapsys or stapdev" },
	{ STP_PRIVILEGE_STAPDEV, STP_PRIVILEGE_STAPDEV, "stapdev", "stapdev" },
};

static const struct level *level_of_script(void)
{
	const struct level *level = levels;

	while (level->privilege != stp_script.privilege &&
	       level->privilege != STP_PRIVILEGE_STAPDEV)
		level++;
	return level;
}

bool stp_owner_may_start(void)
{
	const struct level *level = level_of_script();

	if (!uid_valid(owner))
		owner = current_uid();
	if (has_credentials ? credentials & level->accepted : capable(CAP_SYS_MODULE))
		return true;
	stp_report_error("this script was built for --privilege=%s, and its user is neither root "
			 "nor in the group %s",
			 level->name, level->groups);
	return false;
}

/* A setuid, setgid or capable program, or one that has shut debuggers out, is not the user's. */
static bool is_plainly_owned(const struct task_struct *task, const struct cred *cred)
{
	if (!uid_eq(cred->uid, owner) || !uid_eq(cred->euid, owner) || !uid_eq(cred->suid, owner))
		return false;
	if (uid_eq(owner, GLOBAL_ROOT_UID))
		return true;
	if (!gid_eq(cred->gid, cred->egid) || !gid_eq(cred->gid, cred->sgid) ||
	    !cap_isclear(cred->cap_permitted))
		return false;
	/* Another task's memory may go at any moment. Each hit asks again, for the current one. */
	return task != current || !task->mm || stp_is_dumpable();
}

bool stp_owner_controls(const struct task_struct *task)
{
	bool is_owned;

	rcu_read_lock();
	is_owned = is_plainly_owned(task, rcu_dereference(task->real_cred));
	rcu_read_unlock();
	return is_owned;
}

STP_LONG_NATIVE(is_myproc)
{
	return uid_eq(current_euid(), owner);
}
