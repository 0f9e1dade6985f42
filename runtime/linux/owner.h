/* SPDX-License-Identifier: GPL-2.0 */
/* The user for whom the script runs, and what that user may do. */
#ifndef STP_LINUX_OWNER_H
#define STP_LINUX_OWNER_H

#include <linux/types.h>

#include "abi/control.h"
#include "abi/script.h"

struct task_struct;

/* `groups` holds STP_PRIVILEGE_* bits. */
void stp_set_credentials(u32 groups);
int stp_set_owner(u32 uid);
/* To a staprun that attaches, unless the owner is root. */
void stp_announce_owner(void);
/* In the task that sends START. Reports why not. */
bool stp_owner_may_start(void);

/* Whether the owner could attach a debugger to it. Safe anywhere. */
bool stp_owner_controls(const struct task_struct *task);

static inline bool stp_script_may_see(const struct task_struct *task)
{
	return stp_script.privilege != STP_PRIVILEGE_STAPUSR || stp_owner_controls(task);
}

#endif
