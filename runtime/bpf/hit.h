/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hit. staprun makes a program of each stp_bpf_on_FAMILY function that it needs. That claims a
 * runner, fills in its cookie and words, and calls the function, which is as:
 *
 *	struct stp_context *c = stp_hit_begin(site, _STP_PROBE_HANDLER_..., regs);
 *
 *	if (c)
 *		stp_hit_run(c, site->handler);
 */
#ifndef STP_BPF_HIT_H
#define STP_BPF_HIT_H

#include "../abi/bpf.h"
#include "../abi/locks.h"
#include "../core/losses.h"
#include "../core/native.h"
#include "../core/overload.h"
#include "helpers.h"

struct stp_whole_runner {
	struct stp_runner shared;
	/* The handler's locks, while it has them. */
	const struct stp_lock_use *held;
	stp_size held_count;
	stp_u32 waits;
	stp_u32 skips; /* Handlers that gave up on a lock. */
	_Bool is_host;
	char *message;
	/* In nanoseconds, which stand for cycles. */
	struct stp_overload overload;
	stp_u64 measured_since;
	stp_u64 waiting_since;	 /* With STP_CACHED_WAIT. */
	stp_u64 last_roomy_part; /* See stack_room.h. */
} __attribute__((aligned(STP_BPF_RUNNER_BYTES)));

/* These two registers keep their values for the whole run. */
register struct stp_whole_runner *stp_runner __asm__("gp");
register struct stp_context *stp_own_context __asm__("tp");

extern struct stp_bpf_shared stp_bpf_shared;

/* Whether this hit has interrupted or preempted another. */
_Bool stp_is_nested(void);

/* How long a hit may wait for another CPU. An emulator stops each for a tenth of a second. */
static inline stp_u64 stp_patience_ns(void)
{
	return stp_bpf_shared.is_emulated ? 1000000000 : 100000000;
}

/* NULL if no handler may run. `regs` is a copy in the heap, or NULL. */
STP_INLINE struct stp_context *stp_hit_begin(const struct stp_site *site, int probe_type,
					     void *regs)
{
	struct stp_context *c = stp_own_context;

	__builtin_assume(c);
	if (stp_unlikely(!stp_session_is_running()))
		return STP_NULL;
	c->site = site;
	c->probe_type = probe_type;
	c->regs = regs;
	return c;
}

STP_COLD void stp_hit_run_timed(struct stp_context *c, stp_handler handler);
STP_COLD void stp_hit_end_measured(struct stp_context *c, stp_u64 now);

/*
 * staprun inlines a lone handler at the first indirect call that is not cold. A measured hit takes
 * that call too, since a small handler would seem several times as dear by any other.
 */
STP_INLINE void stp_hit_run(struct stp_context *c, stp_handler handler)
{
	stp_start_budget(c);
	if (stp_unlikely(--c->hits_until_measured < 0)) {
		if (stp_script.time_handlers) {
			stp_hit_run_timed(c, handler);
			return;
		}
		stp_runner->measured_since = bpf_monotonic_ns();
		stp_own_context->cached = STP_CACHED_MEASURED;
	}
	handler(stp_own_context);
	if (stp_likely(!stp_is_unfinished(stp_own_context)))
		return;
	if (stp_own_context->cached & STP_CACHED_MEASURED)
		stp_hit_end_measured(stp_own_context, bpf_monotonic_ns());
	else
		stp_finish_hit(stp_own_context);
}

/* False if it gave up on a lock, which has been counted. */
STP_INLINE _Bool stp_hit_try(struct stp_context *c, stp_handler handler)
{
	stp_u32 skips = stp_runner->skips;

	stp_hit_run(c, handler);
	return stp_runner->skips == skips;
}

/* The site, for a family whose cookies are its sites' addresses. */
#define stp_site_of_cookie() ((const struct stp_site *)stp_runner->shared.cookie)

#endif
