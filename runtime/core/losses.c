// SPDX-License-Identifier: GPL-2.0
#include "losses.h"

#include "internal.h"

/* A wildcard can lose hits at thousands of sites. */
#define MOST_SITES_LISTED 20

static const struct {
	const char *text, *summary;
} causes[STP_LOSS_COUNT] = {
	[STP_LOSS_REENTRY] = { "probe hits were skipped because they came from within a handler",
			       "skipped within a handler" },
	[STP_LOSS_HELD_BELOW] = { "probe hits were skipped because they interrupted a handler that "
				  "held what they needed",
				  "skipped within a handler" },
	[STP_LOSS_HELD_NEARBY] = { "probe hits were skipped because a handler on another CPU held "
				   "a global for too long",
				   "skipped for a lock" },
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

static unsigned long totals[STP_LOSS_COUNT];
static unsigned long (*by_site)[STP_LOSS_COUNT];

_Bool stp_losses_create(void)
{
	stp_size bytes = STP_LARGER(stp_script.site_count, 1) * sizeof(*by_site);

	by_site = stp_platform_allocate(bytes);
	if (!by_site) {
		stp_report_error("there is no memory for a table of %zu bytes", bytes);
		return 0;
	}
	__builtin_memset(by_site, 0, bytes);
	return 1;
}

void stp_losses_destroy(void)
{
	stp_platform_free(by_site);
	by_site = STP_NULL;
}

void stp_count_loss(enum stp_loss loss, const struct stp_site *site, unsigned long count)
{
	__atomic_fetch_add(&totals[loss], count, __ATOMIC_RELAXED);
	if (site && site != stp_script.update_conditions && by_site)
		__atomic_fetch_add(&by_site[site - stp_script.sites][loss], count,
				   __ATOMIC_RELAXED);
}

unsigned long stp_total_loss(enum stp_loss loss)
{
	return __atomic_load_n(&totals[loss], __ATOMIC_RELAXED);
}

static unsigned long lost_at(stp_u32 site, enum stp_loss loss)
{
	return __atomic_load_n(&by_site[site][loss], __ATOMIC_RELAXED);
}

/* Takes the count of the site that lost the most. 0 if none is left. */
static unsigned long take_worst(enum stp_loss loss, const struct stp_site **site)
{
	stp_u32 worst = 0;

	for (stp_u32 i = 1; i < stp_script.site_count; i++)
		if (lost_at(i, loss) > lost_at(worst, loss))
			worst = i;
	*site = &stp_script.sites[worst];
	return __atomic_exchange_n(&by_site[worst][loss], 0, __ATOMIC_RELAXED);
}

static void report_sites(enum stp_loss loss)
{
	unsigned long others = 0, other_sites = 0;

	for (int listed = 0; listed < MOST_SITES_LISTED; listed++) {
		const struct stp_site *site;
		unsigned long count = take_worst(loss, &site);

		if (!count)
			return;
		stp_report_warning("  %lu %s at %s, from %s", count, causes[loss].summary,
				   site->point, site->place);
	}
	for (stp_u32 i = 0; i < stp_script.site_count; i++) {
		others += lost_at(i, loss);
		other_sites += lost_at(i, loss) != 0;
	}
	if (others)
		stp_report_warning("  %lu %s at %lu other sites", others, causes[loss].summary,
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
