/* SPDX-License-Identifier: GPL-2.0 */
/* The time that handlers really take. */
#ifndef STP_LINUX_OVERLOAD_H
#define STP_LINUX_OVERLOAD_H

#include <linux/types.h>

#include "core/overload.h"

/* Runs a handler, and times it on behalf of those since the last that was. */
void stp_run_measured(struct stp_context *c, stp_handler handler);
/*
 * Before and after each piece of a long read. Hits that wait for its locks are not to blame for
 * that, or whoever reads often enough could end the script.
 */
void stp_note_edge_of_piece(void);

/* Around a search whose steps cannot be counted. A long one is charged to the hit by the clock. */
u64 stp_start_opaque_work(void);
void stp_owe_opaque_work(struct stp_context *c, u64 start);

#endif
