/* SPDX-License-Identifier: GPL-2.0 */
/* What the frame calls in the part of the runtime that knows about user processes. */
#ifndef STP_LINUX_USERSPACE_H
#define STP_LINUX_USERSPACE_H

#include <linux/poll.h>

/* Before the families attach. On failure it reports the error; the other two are still due. */
/* `rearm_sites` is for when a probed file changes. It returns whether the script is running. */
int stp_userspace_start(bool (*rearm_sites)(void));
/* From the module's timer. */
void stp_userspace_tick(void);
/* Once the families have detached. End probes can still name addresses. */
void stp_userspace_stop(void);
/* At unload. */
void stp_userspace_release(void);

/* The receivers of the messages about images. */
int stp_receive_interpreter(const void *payload, size_t length);
int stp_receive_take_generated_code(const void *payload, size_t length);
int stp_receive_generated_tables(const void *payload, size_t length);
int stp_receive_serve_images(const void *payload, size_t length);
int stp_receive_image_tables(const void *payload, size_t length);
int stp_receive_open_image(const void *payload, size_t length);
int stp_receive_identify_image(const void *payload, size_t length);
/* The control file's EPOLLRDBAND. */
__poll_t stp_poll_wanted_images(struct file *control, poll_table *table);

#endif
