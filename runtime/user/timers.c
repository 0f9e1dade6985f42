// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "user.h"

/* A process has no jiffies, so it takes the length that Debian's kernels give them. */
#define JIFFY_NS 4000000

static stp_u64 *deadlines; /* By site. */

static stp_u64 next_period(const struct stp_timer_site *timer)
{
	stp_u64 random_bits = (stp_u64)random() << 31 | (stp_u64)random();
	stp_u64 period = (stp_u64)(timer->period - timer->spread) +
			 random_bits % (2 * (stp_u64)timer->spread + 1);

	if (!period)
		period = 1;
	return timer->in_jiffies ? period * JIFFY_NS : period;
}

_Bool stp_timers_start(void)
{
	stp_u64 now = stp_platform_monotonic_ns();
	const struct stp_site *site;

	deadlines = calloc(stp_script.site_count + 1, sizeof(*deadlines));
	if (!deadlines)
		return 0;
	srandom((unsigned int)now);
	stp_for_each_site(site, STP_FAMILY_TIMER)
		deadlines[site - stp_script.sites] = now + next_period(&site->timer);
	return 1;
}

static const struct stp_site *earliest_timer(void)
{
	const struct stp_site *earliest = STP_NULL;
	const struct stp_site *site;

	stp_for_each_site(site, STP_FAMILY_TIMER) {
		if (!earliest ||
		    deadlines[site - stp_script.sites] < deadlines[earliest - stp_script.sites])
			earliest = site;
	}
	return earliest;
}

stp_u64 stp_timers_run(void)
{
	stp_u64 now = stp_platform_monotonic_ns();
	struct stp_context *c = stp_user_context;

	while (stp_session_is_running()) {
		const struct stp_site *site = earliest_timer();
		stp_u64 *deadline, period;

		if (!site)
			break;
		deadline = &deadlines[site - stp_script.sites];
		if (*deadline > now)
			return *deadline;
		/* As in the kernel, periods that went by unserved are not made up for. */
		period = next_period(&site->timer);
		*deadline += ((now - *deadline) / period + 1) * period;

		c->site = site;
		c->probe_type = site->timer.in_jiffies ? _STP_PROBE_HANDLER_TIMER
						       : _STP_PROBE_HANDLER_HRTIMER;
		stp_run_handler(c, site->handler);
	}
	return STP_NEVER;
}

void stp_timers_release(void)
{
	free(deadlines);
}
