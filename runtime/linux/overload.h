/* SPDX-License-Identifier: GPL-2.0 */
/* The time that handlers really take. */
#ifndef STP_LINUX_OVERLOAD_H
#define STP_LINUX_OVERLOAD_H

#include <linux/types.h>

#include "abi/context.h"

/* Of one CPU, in cycles. */
struct stp_overload {
	u64 interval_start, spent;
	u32 hits_per_sample;
	u64 last_stretch;
	/* Of a hit that has gone past its first slice. */
	u64 first_slice_end, slice_start, since_first_slice;
};

void stp_overload_prepare(void);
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
