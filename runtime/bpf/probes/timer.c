// SPDX-License-Identifier: GPL-2.0
/* The host keeps the time, and runs this for each tick. */
#include "../hit.h"

void stp_bpf_on_timer(void)
{
	const struct stp_site *site = (const void *)stp_runner->shared.words[0];
	int type = site->timer.in_jiffies ? _STP_PROBE_HANDLER_TIMER : _STP_PROBE_HANDLER_HRTIMER;
	struct stp_context *c;

	stp_runner->shared.result = stp_is_nested() ? STP_BPF_TRY_AGAIN : 0;
	if (stp_runner->shared.result == STP_BPF_TRY_AGAIN)
		return;
	c = stp_hit_begin(site, type, STP_NULL);
	if (c)
		stp_hit_run(c, site->handler);
}
