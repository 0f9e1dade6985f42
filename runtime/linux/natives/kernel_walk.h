/* SPDX-License-Identifier: GPL-2.0 */
/* A walk up a kernel stack. Each architecture's folder has its own. All pass over the keeper's
 * landings. */
#ifndef STP_LINUX_NATIVES_KERNEL_WALK_H
#define STP_LINUX_NATIVES_KERNEL_WALK_H

#include <linux/types.h>

struct stp_context;
struct stp_cpu_state;
struct task_struct;

/* Only a walk that remembers something has these two. */
int stp_kernel_walk_start(void);
void stp_kernel_walk_stop(void);

/*
 * Adds to cpu->frames. Frame 0 is the probed place, and in a return probe frame 1 is where the
 * function returns to.
 */
void stp_walk_from_hit(struct stp_context *c, struct stp_cpu_state *cpu);
/* Of a task that is not running, and whose stack is kept. It goes on while `take` returns true. */
void stp_walk_task(struct task_struct *task, bool (*take)(unsigned long address, void *argument),
		   void *argument);

#endif
