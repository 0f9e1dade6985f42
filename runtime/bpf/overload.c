// SPDX-License-Identifier: GPL-2.0
/* The clock, for overload protection. */
#include "hit.h"

/* A timed hit leaves the program's first chunk, so only about one in 512 is. */
#define STRIDE_BITS 10

void stp_platform_end_slice(struct stp_context *c, _Bool is_first)
{
	if (stp_session_is_running())
		stp_overload_end_slice(&stp_runner->overload, bpf_monotonic_ns(), is_first);
}

void stp_platform_end_long_hit(struct stp_context *c)
{
	if (stp_session_is_running())
		stp_overload_end_long_hit(c, &stp_runner->overload, bpf_monotonic_ns());
}

void stp_hit_end_measured(struct stp_context *c, stp_u64 now)
{
	_Bool has_printed = c->print_at != c->print_start;

	stp_finish_hit(c);
	stp_overload_take_sample(c, &stp_runner->overload, stp_runner->measured_since,
				 has_printed ? bpf_monotonic_ns() : now, STRIDE_BITS);
}

void stp_hit_run_timed(struct stp_context *c, stp_handler handler)
{
	stp_runner->measured_since = bpf_monotonic_ns();
	stp_call_handler(c, handler, 1);
	stp_overload_take_sample(c, &stp_runner->overload, stp_runner->measured_since,
				 bpf_monotonic_ns(), STRIDE_BITS);
}
