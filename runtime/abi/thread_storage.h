/* SPDX-License-Identifier: GPL-2.0 */
/* The variables of global(thread). Only their own thread reaches them, so they need no lock. */
#ifndef STP_ABI_THREAD_STORAGE_H
#define STP_ABI_THREAD_STORAGE_H

#include "context.h"

/* All zeros. They stand in until a thread first writes. */
extern char *stp_no_thread_values;

char *stp_find_thread_values(struct stp_context *c);
/* Gives the thread values of its own. False, with an error, if there is no memory. */
_Bool stp_claim_thread_values(struct stp_context *c);

STP_INLINE char *stp_thread_values(struct stp_context *c)
{
	return c->cached & STP_CACHED_THREAD ? c->thread_values : stp_find_thread_values(c);
}

STP_INLINE _Bool stp_has_thread_values(struct stp_context *c)
{
	return stp_thread_values(c) != stp_no_thread_values;
}

#endif
