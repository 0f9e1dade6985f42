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

/* Before the start. The target set is then that cgroup's processes, whatever -c says. */
int stp_choose_target_cgroup(int descriptor);
void stp_release_target_cgroup(void);
bool stp_has_target_cgroup(void);
/* `note`, which must not sleep, hears of each process that may have joined that cgroup or left it.
 */
int stp_follow_cgroup_moves(void (*note)(struct task_struct *process));
/* How many it has heard of. */
long stp_count_cgroup_moves(void);

/* Whether there is -c, -x or --cgroup. */
bool stp_has_target_set(void);
/* Whether it is under the cgroup, or else is the target or descends from it. It takes no lock. */
bool stp_is_in_target_set(const struct task_struct *task);

#endif
