/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Callbacks on the kernel's tracepoints. On newer kernels they may be preempted, and an RCU grace
 * period does not wait for them. Only stp_wait_for_hooks() does.
 */
#ifndef STP_LINUX_HOOKS_H
#define STP_LINUX_HOOKS_H

#include <linux/tracepoint.h>

/* One of the kernel's own, or NULL. */
struct tracepoint *stp_find_tracepoint(const char *name);

/* A list of them ends with one that has no name. */
struct stp_hook {
	const char *tracepoint;
	void *callback;
	int priority; /* Against a script's own tracepoint probes: higher runs earlier. */
	void *argument;
	struct tracepoint *attached;
};

/* On failure it reports the error. stp_unhook() is due in any case. */
int stp_hook(struct stp_hook *hooks);
void stp_unhook(struct stp_hook *hooks);

/* The same for one that is not in a list, with no report. */
int stp_hook_one(struct stp_hook *hook, struct tracepoint *tracepoint);
void stp_unhook_one(struct stp_hook *hook);

/* Returns once no callback that has been unhooked is running. Callers share the wait. */
void stp_wait_for_hooks(void);

#endif
