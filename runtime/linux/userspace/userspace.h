/* SPDX-License-Identifier: GPL-2.0 */
/* What the frame calls in the part of the runtime that knows about user processes. */
#ifndef STP_LINUX_USERSPACE_H
#define STP_LINUX_USERSPACE_H

#include <linux/types.h>

/* Before the families attach. On failure it reports the error; the other two are still due. */
int stp_userspace_start(void);
/* Once the families have detached. End probes can still name addresses. */
void stp_userspace_stop(void);
/* At unload. */
void stp_userspace_release(void);

/* The receivers of STP_IMAGE_TABLES and STP_OPEN_IMAGE. */
int stp_receive_image_tables(const void *payload, size_t length);
int stp_receive_open_image(const void *payload, size_t length);

#endif
