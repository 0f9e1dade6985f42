/* SPDX-License-Identifier: GPL-2.0 */
/* --runtime=user: a script as a program with one thread, which staprun talks to as to a module. */
#ifndef STP_USER_USER_H
#define STP_USER_USER_H

#include "../core/native.h"

#define STP_NEVER (~0ULL)

/* platform.c */
extern struct stp_context *stp_user_context;
/* Records are sent in batches. Call this before waiting. */
void stp_user_flush_records(void);

/* timers.c */
_Bool stp_timers_start(void);
/* Runs the handlers that are due, and returns the time of the next, or STP_NEVER. */
stp_u64 stp_timers_run(void);
void stp_timers_release(void);

#endif
