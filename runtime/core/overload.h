/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ends a script whose handlers take too much of a CPU. Reading the clock costs as much as a small
 * handler, so the first slice of an occasional hit stands for all. Every later slice is timed.
 */
#ifndef STP_CORE_OVERLOAD_H
#define STP_CORE_OVERLOAD_H

#include "../abi/context.h"

/* Of one context, in cycles. */
struct stp_overload {
	stp_u64 interval_start, spent;
	stp_u32 hits_per_sample;
	stp_u64 last_stretch;
	/* Of a hit that has gone past its first slice. */
	stp_u64 first_slice_end, slice_start, since_first_slice;
};

void stp_overload_prepare(_Bool is_emulated);
/* How many times as long as usual an instruction is taken to last. */
stp_u32 stp_overload_slowdown(void);

void stp_overload_end_slice(struct stp_overload *cpu, stp_u64 now, _Bool is_first);
void stp_overload_end_long_hit(struct stp_context *c, struct stp_overload *cpu, stp_u64 now);
/*
 * Charges a hit on behalf of those since the last that was timed, and sets c->hits_until_measured
 * below 2 to the power of `stride_bits`.
 */
void stp_overload_take_sample(struct stp_context *c, struct stp_overload *cpu, stp_u64 start,
			      stp_u64 end, int stride_bits);

#endif
