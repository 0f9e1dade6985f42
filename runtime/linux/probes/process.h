/* SPDX-License-Identifier: GPL-2.0 */
/* What process.c, which has the family's sites, and process_step.c share. */
#ifndef STP_LINUX_PROCESS_H
#define STP_LINUX_PROCESS_H

#include "../userspace/threads.h"
#include "../family.h"

/* Whether the script has a site of that event for the thread's process. */
bool stp_process_has_site(enum stp_process_event event, const struct stp_thread *thread);
/* Runs those sites. The thread is the current one. */
void stp_process_event(enum stp_process_event event, const struct stp_thread *thread,
		       struct pt_regs *regs);

int stp_stepping_start(void);
/* On return no thread has the trap flag that stepping set. */
void stp_stepping_stop(void);

#endif
