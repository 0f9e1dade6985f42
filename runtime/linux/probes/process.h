/* SPDX-License-Identifier: GPL-2.0 */
/* What process.c, which has the family's sites, and its helpers share. */
#ifndef STP_LINUX_PROCESS_H
#define STP_LINUX_PROCESS_H

#include "../userspace/threads.h"
#include "../family.h"

/* process_sleepers.c. The thread must be unable to leave its system call meanwhile. */
void stp_stir_sleeper(struct task_struct *task);

struct stp_step_sites {
	/* Whether the script has a site of that event for the thread's process. */
	bool (*exist)(enum stp_process_event event, const struct stp_thread *thread);
	/* The thread is the current one. */
	void (*run)(enum stp_process_event event, const struct stp_thread *thread,
		    struct pt_regs *regs);
};

int stp_stepping_start(const struct stp_step_sites *sites);
/* On return no thread has the trap flag that stepping set. */
void stp_stepping_stop(void);

#endif
