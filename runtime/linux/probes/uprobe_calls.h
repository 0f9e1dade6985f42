/* SPDX-License-Identifier: GPL-2.0 */
/* A site's state, as the module's visits see it. */
#ifndef STP_LINUX_UPROBE_CALLS_H
#define STP_LINUX_UPROBE_CALLS_H

#include "../userspace/programs.h"
#include "visits.h"

struct stp_uprobe_state {
	const struct stp_site *site;
	struct stp_process_filter filter;
	/* Odd while the site's entry and all its waypoints are armed. It never repeats. */
	unsigned int arming;
};

#endif
