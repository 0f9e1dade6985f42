// SPDX-License-Identifier: GPL-2.0
/* timer.ms and its kin on high-resolution timers, and timer.jiffies on the timer wheel. */
#include <linux/random.h>

#include "../compat/timers.h"
#include "../family.h"

struct timer {
	const struct stp_site *site;
	bool is_armed;
	union {
		struct hrtimer precise;
		struct timer_list coarse;
	};
};

static struct timer *timers;
static unsigned int timer_count;

static s64 next_period(const struct timer *timer)
{
	const struct stp_timer_site *site = &timer->site->timer;
	s64 period = site->period;

	if (site->spread)
		period += get_random_u64() % (2 * site->spread + 1) - site->spread;
	return max_t(s64, period, 1);
}

static enum hrtimer_restart on_precise_timer(struct hrtimer *precise)
{
	struct timer *timer = container_of(precise, struct timer, precise);

	stp_hit(timer->site, _STP_PROBE_HANDLER_HRTIMER, NULL);
	if (!stp_session_is_running())
		return HRTIMER_NORESTART;
	/* From the time after the handler, so that a slow one misses periods and hogs nothing. */
	hrtimer_forward_now(precise, ns_to_ktime(next_period(timer)));
	return HRTIMER_RESTART;
}

static void on_coarse_timer(struct timer_list *coarse)
{
	struct timer *timer = container_of(coarse, struct timer, coarse);
	unsigned long next = coarse->expires + next_period(timer);

	stp_hit(timer->site, _STP_PROBE_HANDLER_TIMER, NULL);
	if (stp_session_is_running())
		mod_timer(coarse, time_after(next, jiffies) ? next : jiffies + 1);
}

static void set_armed(struct timer *timer, bool armed)
{
	bool in_jiffies = timer->site->timer.in_jiffies;

	if (armed == timer->is_armed)
		return;
	timer->is_armed = armed;
	if (armed && in_jiffies)
		mod_timer(&timer->coarse, jiffies + next_period(timer));
	else if (armed)
		hrtimer_start(&timer->precise, ns_to_ktime(next_period(timer)), HRTIMER_MODE_REL);
	else if (in_jiffies)
		timer_delete_sync(&timer->coarse);
	else
		hrtimer_cancel(&timer->precise);
}

static int attach_timers(void)
{
	const struct stp_site *site;

	timers = stp_allocate_table(stp_count_sites(STP_FAMILY_TIMER), sizeof(*timers));
	if (!timers)
		return -ENOMEM;
	stp_for_each_site(site, STP_FAMILY_TIMER) {
		struct timer *timer = &timers[timer_count++];

		timer->site = site;
		if (site->timer.in_jiffies) {
			timer_setup(&timer->coarse, on_coarse_timer, 0);
		} else {
			hrtimer_setup(&timer->precise, on_precise_timer, CLOCK_MONOTONIC,
				      HRTIMER_MODE_REL);
		}
	}
	return 0;
}

/* A first period starts when the begin probes are over, or when the condition comes true. */
static void arm_wanted_timers(void)
{
	for (unsigned int i = 0; i < timer_count; i++)
		set_armed(&timers[i], stp_site_is_wanted(timers[i].site));
}

static void detach_timers(void)
{
	for (unsigned int i = 0; i < timer_count; i++)
		set_armed(&timers[i], false);
	stp_platform_free(timers);
}

const struct stp_family_ops stp_timer_family = {
	.attach = attach_timers,
	.begun = arm_wanted_timers,
	.conditions_changed = arm_wanted_timers,
	.detach = detach_timers,
};
