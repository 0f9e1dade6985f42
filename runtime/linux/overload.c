// SPDX-License-Identifier: GPL-2.0
/* The module's clock, for overload protection. */
#include <linux/math64.h>

#include "abi/budget.h"
#include "compat/library.h"
#include "frame.h"
#include STP_ARCH_KERNEL_FILE(machine.h)

/* About one hit in 32 is timed. */
#define STRIDE_BITS 6
/* Shorter opaque work is covered by its fixed price, and longer was interrupted by a pause. */
#define LEAST_OPAQUE_NS 5000
#define MOST_OPAQUE_NS 500000

static u32 edges_of_pieces; /* Odd during one. */

static struct stp_overload *overload_of(struct stp_context *c)
{
	return &stp_cpu_state(c)->overload;
}

void stp_platform_end_slice(struct stp_context *c, bool is_first)
{
	if (!stp_context_is_serial(c))
		stp_overload_end_slice(overload_of(c), stp_read_cycles(), is_first);
}

void stp_platform_end_long_hit(struct stp_context *c)
{
	if (!stp_context_is_serial(c))
		stp_overload_end_long_hit(c, overload_of(c), stp_read_cycles());
}

void stp_note_edge_of_piece(void)
{
	WRITE_ONCE(edges_of_pieces, edges_of_pieces + 1);
}

/* With -t, every hit comes here. */
void stp_run_measured(struct stp_context *c, stp_handler handler)
{
	u32 edges = READ_ONCE(edges_of_pieces);
	u64 start = stp_read_cycles();

	stp_run_handler(c, handler);
	if (edges % 2 || edges != READ_ONCE(edges_of_pieces))
		c->hits_until_measured = 0;
	else
		stp_overload_take_sample(c, overload_of(c), start, stp_read_cycles(), STRIDE_BITS);
}

u64 stp_start_opaque_work(void)
{
	return stp_read_cycles();
}

void stp_owe_opaque_work(struct stp_context *c, u64 start)
{
	u64 nanoseconds = div64_u64((stp_read_cycles() - start) * NSEC_PER_MSEC,
				    (u64)max_t(u32, stp_cycles_khz(), 1) * stp_overload_slowdown());

	if (nanoseconds > LEAST_OPAQUE_NS)
		stp_owe_work(c, min_t(u64, nanoseconds, MOST_OPAQUE_NS));
}
