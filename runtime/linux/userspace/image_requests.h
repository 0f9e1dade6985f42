/* SPDX-License-Identifier: GPL-2.0 */
/* Gets images' tables from staprun, and holds each file only until staprun has opened it. */
#ifndef STP_LINUX_IMAGE_REQUESTS_H
#define STP_LINUX_IMAGE_REQUESTS_H

#include "images.h"

/* Safe anywhere, under RCU. Asks for the tables of one that lacks them. */
struct stp_image *stp_image_of(struct file *mapped);
/* The same for code that the current process has generated. NULL if there is no room. */
struct stp_image *stp_generated_image(unsigned long window_start);
/*
 * Whether a thread of staprun's that does nothing else is making tables or ready to: it is not
 * gone, stopped, frozen or stuck. Nothing may wait for staprun unless this holds.
 */
bool stp_image_server_is_well(void);
/* Not from a handler. The next tick does it too. */
void stp_wake_image_server(void);

/* Once the tick has stopped. */
void stp_image_requests_stop(void);
void stp_image_requests_release(void);

#endif
