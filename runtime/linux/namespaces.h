/* SPDX-License-Identifier: GPL-2.0 */
/* The PID and user namespaces in which the ns_ functions give their results. */
#ifndef STP_LINUX_NAMESPACES_H
#define STP_LINUX_NAMESPACES_H

#include <linux/types.h>

/* Takes those of this process, as the caller numbers it. They stay valid after it has gone. */
int stp_namespaces_choose(pid_t pid);
void stp_namespaces_default_to_current(void);
void stp_namespaces_release(void);

#endif
