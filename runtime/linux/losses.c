// SPDX-License-Identifier: GPL-2.0
/* What was lost, counted by cause and by probe, and reported at exit. */
#include <linux/atomic.h>

#include "frame.h"

/* A wildcard can lose hits at thousands of sites. */
#define MOST_SITES_LISTED 20

static const struct {
	const char *text, *summary;
} causes[STP_LOSS_COUNT] = {
	[STP_LOSS_REENTRY] = { "probe hits were skipped because they came from within a handler",
			       "skipped within a handler" },
	[STP_LOSS_LOW_STACK] = { "probe hits were skipped because the kernel's stack was nearly "
				 "full",
				 "skipped for lack of stack" },
	[STP_LOSS_IDLE] = { "probe hits were skipped because their CPU was too deep in its idle "
			    "loop; the cpu_idle tracepoint is safe there",
			    "skipped in the idle loop" },
	[STP_LOSS_THROTTLE] = { "runs of samples were lost because the kernel throttled a perf "
				"event until its next tick; sample less often, or raise the "
				"sysctl kernel.perf_event_max_sample_rate",
				"throttled" },
	[STP_LOSS_RETURN] = { "returns were missed because too many calls were pending; "
			      "raise .maxactive(N) or -DKRETACTIVE",
			      "missed" },
	[STP_LOSS_DEEP_CALL] = { "returns were missed because their calls began with half of the "
				 "kernel's stack in use; probe fewer returns, or add "
				 "-DSTP_KPROBES_ONLY",
				 "missed" },
	[STP_LOSS_USER_RETURN] = { "returns in programs were missed, because too many calls were "
				   "pending or a tail call's caller could not take a breakpoint",
				   "missed" },
	[STP_LOSS_OUTPUT] = { "records of output were dropped because a buffer was full; "
			      "print less, or raise -s",
			      "dropped" },
	[STP_LOSS_MESSAGE] = { "warnings or system() commands were dropped because they came too "
			       "fast",
			       "dropped" },
	[STP_LOSS_IMAGE] = { "user addresses were not named because the script met more files than "
			     "it can keep; give those that matter to -d",
			     "not named" },
};

static atomic_long_t totals[STP_LOSS_COUNT];
static atomic_long_t (*by_site)[STP_LOSS_COUNT];

int stp_losses_create(void)
{
	by_site = stp_allocate_table(stp_script.site_count, sizeof(*by_site));
	return by_site ? 0 : -ENOMEM;
}

void stp_losses_destroy(void)
{
	stp_platform_free(by_site);
	by_site = NULL;
}

void stp_count_loss(enum stp_loss loss, const struct stp_site *site, unsigned long count)
{
	atomic_long_add(count, &totals[loss]);
	if (site && site != stp_script.update_conditions && by_site)
		atomic_long_add(count, &by_site[site - stp_script.sites][loss]);
}

unsigned long stp_total_loss(enum stp_loss loss)
{
	return atomic_long_read(&totals[loss]);
}

/* Takes the count of the site that lost the most. 0 if none is left. */
static long take_worst(enum stp_loss loss, const struct stp_site **site)
{
	u32 worst = 0;

	for (u32 i = 1; i < stp_script.site_count; i++)
		if (atomic_long_read(&by_site[i][loss]) > atomic_long_read(&by_site[worst][loss]))
			worst = i;
	*site = &stp_script.sites[worst];
	return atomic_long_xchg(&by_site[worst][loss], 0);
}

static void report_sites(enum stp_loss loss)
{
	long others = 0, other_sites = 0;

	for (int listed = 0; listed < MOST_SITES_LISTED; listed++) {
		const struct stp_site *site;
		long count = take_worst(loss, &site);

		if (!count)
			return;
		stp_report_warning("  %ld %s at %s, from %s", count, causes[loss].summary,
				   site->point, site->place);
	}
	for (u32 i = 0; i < stp_script.site_count; i++) {
		others += atomic_long_read(&by_site[i][loss]);
		other_sites += atomic_long_read(&by_site[i][loss]) != 0;
	}
	if (others)
		stp_report_warning("  %ld %s at %ld other sites", others, causes[loss].summary,
				   other_sites);
}

void stp_report_losses(void)
{
	for (int loss = 0; loss < STP_LOSS_COUNT; loss++) {
		if (!stp_total_loss(loss))
			continue;
		stp_report_warning("%lu %s", stp_total_loss(loss), causes[loss].text);
		if (by_site && stp_script.site_count)
			report_sites(loss);
	}
}
