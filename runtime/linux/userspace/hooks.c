// SPDX-License-Identifier: GPL-2.0
#include "../family.h"
#include "hooks.h"

int stp_hook(struct stp_hook *hooks)
{
	for (struct stp_hook *hook = hooks; hook->tracepoint; hook++) {
		struct tracepoint *tracepoint = stp_find_tracepoint(hook->tracepoint);
		int error = -ENOENT;

		if (tracepoint)
			error = tracepoint_probe_register_prio(tracepoint, hook->callback, NULL,
							       TRACEPOINT_DEFAULT_PRIO +
								       hook->priority);
		if (error) {
			stp_report_error(
				"process probes need the kernel's tracepoint %s (errno %d)",
				hook->tracepoint, -error);
			return error;
		}
		hook->attached = tracepoint;
	}
	return 0;
}

void stp_unhook(struct stp_hook *hooks)
{
	for (struct stp_hook *hook = hooks; hook->tracepoint; hook++) {
		if (hook->attached)
			tracepoint_probe_unregister(hook->attached, hook->callback, NULL);
		hook->attached = NULL;
	}
}
