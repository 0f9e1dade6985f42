/* SPDX-License-Identifier: GPL-2.0 */
/* Follows tasks as they come and go: for the target set, and to free the threads' own variables. */
#ifndef STP_LINUX_TASKS_H
#define STP_LINUX_TASKS_H

#include <linux/sched.h>

/* Does only what the script has a use for, and what `needs_target_set` asks. */
int stp_tasks_start(bool needs_target_set);
/* stp_wait_for_hooks() must follow. */
void stp_tasks_stop(void);
/* After the end probes. */
void stp_tasks_release(void);

/* Whether it is the -c or -x target, or one of its descendants. It takes no lock. */
bool stp_is_in_target_set(const struct task_struct *task);

#endif
