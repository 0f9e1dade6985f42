// SPDX-License-Identifier: GPL-2.0
/* Raw tracepoints. The cookie is the site, and the words are its arguments. */
#include "../hit.h"

STP_INLINE void run(int argument_count)
{
	const struct stp_site *site = stp_site_of_cookie();

	if (!stp_hit_begin(site, _STP_PROBE_HANDLER_TRACEPOINT, STP_NULL))
		return;
#pragma unroll
	for (int i = 0; i < argument_count; i++)
		stp_own_context->state.arguments[i] = stp_runner->shared.words[i];
	stp_hit_run(stp_own_context, site->handler);
}

void stp_bpf_on_tracepoint(void)
{
	run(STP_MAX_ARGUMENTS);
}

void stp_bpf_on_tracepoint_of_3(void)
{
	run(3);
}
