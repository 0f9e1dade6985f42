// SPDX-License-Identifier: GPL-2.0
#include "overload.h"

#include "internal.h"

/*
 * A sample may have been interrupted. One that could stand for more cycles than this stands only
 * for itself, and the next hit is measured too.
 */
#define MOST_INFERRED (1U << 26)
/* No slice takes more cycles, unless guru code runs or the virtual CPU is paused. */
#define LONGEST_SLICE (1 << 22)
/* An emulator's clock runs in real time while its instructions do not. */
#define EMULATION_SLOWDOWN 32
#define GOLDEN_RATIO 0x61c8864680b583ebULL

static stp_u64 threshold, interval;
static stp_u32 slowdown;

static stp_u64 slowed(stp_u64 cycles)
{
	return STP_SMALLER(cycles, ~0ULL / EMULATION_SLOWDOWN) * slowdown;
}

void stp_overload_prepare(_Bool is_emulated)
{
	slowdown = is_emulated ? EMULATION_SLOWDOWN : 1;
	threshold = slowed(stp_script.limits.overload_threshold);
	interval = slowed(stp_script.limits.overload_interval);
}

stp_u32 stp_overload_slowdown(void)
{
	return slowdown;
}

/* One long stretch may be a pause. Of two in a row, the shorter is believed. */
static stp_u64 without_pauses(struct stp_overload *cpu, stp_u64 cycles)
{
	stp_u64 most = STP_LARGER(slowed(LONGEST_SLICE), cpu->last_stretch);

	cpu->last_stretch = cycles;
	return STP_SMALLER(cycles, most);
}

static void charge(struct stp_context *c, struct stp_overload *cpu, stp_u64 start, stp_u64 cycles)
{
	/* A hit's first slice is charged after the rest. */
	if (start > cpu->interval_start && start - cpu->interval_start > interval) {
		cpu->interval_start = start;
		cpu->spent = 0;
	}
	cpu->spent += cycles;
	if (threshold && cpu->spent > threshold && stp_session_is_running())
		stp_report_error("probe overhead exceeded the threshold: CPU %d spent over %lld of "
				 "%lld cycles in handlers, the last for %s; do less in them, raise "
				 "-DSTP_OVERLOAD_THRESHOLD, or use -DSTP_NO_OVERLOAD",
				 c->cpu, stp_script.limits.overload_threshold,
				 stp_script.limits.overload_interval,
				 c->site->point ?: "the probes' conditions");
}

void stp_overload_end_slice(struct stp_overload *cpu, stp_u64 now, _Bool is_first)
{
	if (is_first) {
		cpu->first_slice_end = now;
		cpu->since_first_slice = 0;
	} else {
		cpu->since_first_slice += without_pauses(cpu, now - cpu->slice_start);
	}
	cpu->slice_start = now;
}

void stp_overload_end_long_hit(struct stp_context *c, struct stp_overload *cpu, stp_u64 now)
{
	stp_overload_end_slice(cpu, now, 0);
	charge(c, cpu, cpu->first_slice_end, cpu->since_first_slice);
}

void stp_overload_take_sample(struct stp_context *c, struct stp_overload *cpu, stp_u64 start,
			      stp_u64 end, int stride_bits)
{
	stp_u64 cycles = (c->cached & STP_CACHED_LONG_HIT ? cpu->first_slice_end : end) - start;

	if (!threshold) {
		c->hits_until_measured = stp_script.time_handlers ? 0 : __INT_MAX__;
		return;
	}
	cycles = without_pauses(cpu, cycles);
	if (cycles < MOST_INFERRED >> stride_bits && !stp_script.time_handlers) {
		cycles *= STP_LARGER(cpu->hits_per_sample, 1);
		/* An irregular stride cannot fall into step with a pattern of hits. */
		cpu->hits_per_sample = 1 + (stp_u32)(start * GOLDEN_RATIO >> (64 - stride_bits));
	} else {
		cpu->hits_per_sample = 1;
	}
	c->hits_until_measured = (int)cpu->hits_per_sample - 1;
	charge(c, cpu, start, cycles);
}
