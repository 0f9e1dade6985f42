/* SPDX-License-Identifier: GPL-2.0 */
/* The runtime's own callbacks on the kernel's tracepoints. */
#ifndef STP_LINUX_HOOKS_H
#define STP_LINUX_HOOKS_H

#include <linux/tracepoint.h>

/* A list of them ends with one that has no name. */
struct stp_hook {
	const char *tracepoint;
	void *callback;
	int priority; /* Against a script's own tracepoint probes: higher runs earlier. */
	struct tracepoint *attached;
};

/* On failure it reports the error. stp_unhook() is due in any case. */
int stp_hook(struct stp_hook *hooks);
/* Callbacks may still be running, until an RCU grace period has passed. */
void stp_unhook(struct stp_hook *hooks);

#endif
