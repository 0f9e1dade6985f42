// SPDX-License-Identifier: GPL-2.0
/* -t: how often each site was hit, and what its handler cost. */
#include "internal.h"

struct site_timing {
	stp_u64 hits, cycles, least, most;
};

static struct site_timing *timings;

_Bool stp_timing_create(void)
{
	if (!stp_script.time_handlers)
		return 1;
	timings = stp_platform_allocate((stp_script.site_count + 1) * sizeof(*timings));
	if (!timings) {
		stp_report_error("there is no memory for the counters of -t");
		return 0;
	}
	for (stp_u32 i = 0; i < stp_script.site_count; i++)
		timings[i] = (struct site_timing){ .least = ~0ULL };
	return 1;
}

void stp_timing_destroy(void)
{
	if (timings)
		stp_platform_free(timings);
	timings = STP_NULL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it. */
static void push_record(stp_u64 *record, stp_u64 value, _Bool upwards)
{
	stp_u64 seen = __atomic_load_n(record, __ATOMIC_RELAXED);

	while (upwards ? value > seen : value < seen) {
		if (__atomic_compare_exchange_n(record, &seen, value, 0, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			break;
	}
}

void stp_run_timed(struct stp_context *c, stp_handler handler)
{
	stp_u64 start = stp_read_cycles();
	struct site_timing *timing;
	stp_u64 cycles;

	handler(c);
	cycles = stp_read_cycles() - start;
	if (c->site == stp_script.update_conditions || handler != c->site->handler)
		return;
	timing = &timings[c->site - stp_script.sites];
	__atomic_fetch_add(&timing->hits, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&timing->cycles, cycles, __ATOMIC_RELAXED);
	push_record(&timing->least, cycles, 0);
	push_record(&timing->most, cycles, 1);
}

void stp_report_timing(struct stp_context *c, const void *unused)
{
	struct stp_sink sink = stp_sink_for_output(c);

	(void)unused;
	stp_put_text(&sink, "----- probe hit report:\n");
	for (stp_u32 i = 0; i < stp_script.site_count; i++) {
		const struct stp_site *site = &stp_script.sites[i];
		const struct site_timing *timing = &timings[i];

		if (timing->hits)
			stp_put_format(&sink,
				       "%s, (%s), hits: %llu, cycles: %llumin/%lluavg/%llumax, "
				       "from: %s, index: %u\n",
				       site->point, site->place, timing->hits, timing->least,
				       timing->cycles / timing->hits, timing->most, site->name, i);
	}
	stp_sink_finish_output(&sink);
	stp_flush(c);
}
