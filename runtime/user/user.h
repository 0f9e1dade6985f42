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
/* Half-way down the stack that the process may use. */
unsigned long stp_user_stack_floor(void);

/* timers.c */
_Bool stp_timers_start(void);
/* Runs the handlers that are due, and returns the time of the next, or STP_NEVER. */
stp_u64 stp_timers_run(void);
void stp_timers_release(void);

/* input.c. See enum stp_input_kind. */
void stp_input_ask(void);
void stp_input_take(char *message);

/* profiler.c. These do nothing in a script with no timer.profile probe. */
_Bool stp_profiler_start(void);
/* Readable when there is work; -1 if there never will be. */
int stp_profiler_descriptor(void);
/* Runs the handlers for the samples that have come, and returns when to call again at the latest.
 */
stp_u64 stp_profiler_run(void);
/* Collects the last samples, and reports what was missed. */
void stp_profiler_stop(void);
void stp_profiler_release(void);

#endif
