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
#include "../core/native.h"

struct stp_whole_runner {
	struct stp_runner shared;
	/* The handler's locks, while it has them. */
	const struct stp_lock_use *held;
	stp_size held_count;
	stp_u32 waits;
	stp_u32 skips; /* Handlers that gave up on a lock. */
	_Bool is_host;
	char *message;
} __attribute__((aligned(STP_BPF_RUNNER_BYTES)));

/* These two registers keep their values for the whole run. */
register struct stp_whole_runner *stp_runner __asm__("gp");
register struct stp_context *stp_own_context __asm__("tp");

extern struct stp_bpf_shared stp_bpf_shared;

static inline void stp_count_loss(enum stp_bpf_loss loss)
{
	__atomic_fetch_add(&stp_bpf_shared.losses[loss], 1, __ATOMIC_RELAXED);
}

/* Whether this hit has interrupted or preempted another. */
_Bool stp_is_nested(void);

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

/* staprun inlines a lone handler at the first indirect call that is not cold. */
STP_INLINE void stp_hit_run(struct stp_context *c, stp_handler handler)
{
	if (stp_unlikely(stp_script.time_handlers))
		stp_hit_run_timed(c, handler);
	else
		stp_call_handler(c, handler, 0);
}

/* The site, for a family whose cookies are its sites' addresses. */
#define stp_site_of_cookie() ((const struct stp_site *)stp_runner->shared.cookie)

#endif
