// SPDX-License-Identifier: GPL-2.0
/*
 * Ends a script whose handlers take too much of a CPU. Reading the clock costs as much as a small
 * handler, so the first slice of one hit in about 32 stands for all. Every later slice is timed.
 */
#include <linux/hash.h>
#include <linux/math64.h>

#include "abi/budget.h"
#include "compat/library.h"
#include "frame.h"
#include STP_ARCH_KERNEL_FILE(machine.h)

/* A sample of more cycles than this stands only for itself, and the next hit is measured too. */
#define LONG_SAMPLE (1 << 20)
/* No slice takes more cycles, unless guru code runs or the virtual CPU is paused. */
#define LONGEST_SLICE (1 << 22)
/* An emulator's clock runs in real time while its instructions do not. */
#define EMULATION_SLOWDOWN 32
/* Shorter opaque work is covered by its fixed price, and longer was interrupted by a pause. */
#define LEAST_OPAQUE_NS 5000
#define MOST_OPAQUE_NS 500000

static u64 threshold, interval;
static u32 slowdown;
static u32 edges_of_pieces; /* Odd during one. */

void stp_overload_prepare(void)
{
	slowdown = stp_is_emulated() ? EMULATION_SLOWDOWN : 1;
	threshold = size_mul(stp_script.limits.overload_threshold, slowdown);
	interval = size_mul(stp_script.limits.overload_interval, slowdown);
}

static struct stp_overload *overload_of(struct stp_context *c)
{
	return &stp_cpu_state(c)->overload;
}

/* One long stretch may be a pause. Of two in a row, the shorter is believed. */
static u64 without_pauses(struct stp_overload *cpu, u64 cycles)
{
	u64 believed = min(cycles, max((u64)LONGEST_SLICE * slowdown, cpu->last_stretch));

	cpu->last_stretch = cycles;
	return believed;
}

static void charge(struct stp_context *c, u64 start, u64 cycles)
{
	struct stp_overload *cpu = overload_of(c);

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

void stp_platform_end_slice(struct stp_context *c, bool is_first)
{
	struct stp_overload *cpu = overload_of(c);
	u64 now = stp_read_cycles();

	if (stp_context_is_serial(c))
		return;
	if (is_first) {
		cpu->first_slice_end = now;
		cpu->since_first_slice = 0;
	} else {
		cpu->since_first_slice += without_pauses(cpu, now - cpu->slice_start);
	}
	cpu->slice_start = now;
}

void stp_platform_end_long_hit(struct stp_context *c)
{
	if (stp_context_is_serial(c))
		return;
	stp_platform_end_slice(c, false);
	charge(c, overload_of(c)->first_slice_end, overload_of(c)->since_first_slice);
}

void stp_note_edge_of_piece(void)
{
	WRITE_ONCE(edges_of_pieces, edges_of_pieces + 1);
}

/* With -t, every hit comes here. */
void stp_run_measured(struct stp_context *c, stp_handler handler)
{
	struct stp_overload *cpu = overload_of(c);
	u32 edges = READ_ONCE(edges_of_pieces);
	u64 start = stp_read_cycles(), cycles;

	stp_run_handler(c, handler);
	if (!threshold) {
		c->hits_until_measured = stp_script.time_handlers ? 0 : INT_MAX;
		return;
	}
	if (edges % 2 || edges != READ_ONCE(edges_of_pieces)) {
		c->hits_until_measured = 0;
		return;
	}
	cycles = (c->cached & STP_CACHED_LONG_HIT ? cpu->first_slice_end : stp_read_cycles()) -
		 start;
	cycles = without_pauses(cpu, cycles);
	if (cycles < LONG_SAMPLE) {
		cycles *= max(cpu->hits_per_sample, 1U);
		/* An irregular stride cannot fall into step with a pattern of hits. */
		cpu->hits_per_sample = stp_script.time_handlers ? 1 : 1 + hash_64(start, 6);
	} else {
		cpu->hits_per_sample = 1;
	}
	c->hits_until_measured = cpu->hits_per_sample - 1;
	charge(c, start, cycles);
}

u64 stp_start_opaque_work(void)
{
	return stp_read_cycles();
}

void stp_owe_opaque_work(struct stp_context *c, u64 start)
{
	u64 nanoseconds = div64_u64((stp_read_cycles() - start) * NSEC_PER_MSEC,
				    (u64)max_t(u32, stp_cycles_khz(), 1) * slowdown);

	if (nanoseconds > LEAST_OPAQUE_NS)
		stp_owe_work(c, min_t(u64, nanoseconds, MOST_OPAQUE_NS));
}
