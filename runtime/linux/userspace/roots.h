/* SPDX-License-Identifier: GPL-2.0 */
/* A target in a container has its own idea of a path, and a cgroup may hold several containers. */
#ifndef STP_LINUX_ROOTS_H
#define STP_LINUX_ROOTS_H

#include <linux/path.h>

struct stp_roots {
	struct path *paths;
	unsigned int count;
};

/* The distinct roots of the target cgroup's processes, or else the target's. May sleep. */
int stp_roots_get(struct stp_roots *roots);
void stp_roots_put(struct stp_roots *roots);

#endif
