/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The prologue and epilogue of every handler:
 *
 *	struct stp_hit hit;
 *
 *	if (stp_hit_begin(&hit, site, _STP_PROBE_HANDLER_..., regs)) {
 *		hit.c->state... = ...;
 *		stp_hit_run(&hit, site->handler);
 *		stp_hit_end(&hit);
 *	}
 *
 * It is safe in any context. Interrupts are off from begin to end, so a lock's holder is never
 * interrupted by a handler that wants the lock, and only traps and NMIs find the context busy.
 */
#ifndef STP_LINUX_HIT_H
#define STP_LINUX_HIT_H

#include <linux/irqflags.h>
#include <linux/percpu.h>

#include "core/losses.h"
#include "core/session.h"
#include "overload.h"

struct stp_hit {
	struct stp_context *c;
	unsigned long irq_flags;
};

/* All modules share a few KiB of static per-CPU space, so the rest hangs from the context. */
DECLARE_PER_CPU(struct stp_context *, stp_cpu_context);

bool stp_skip_for_low_stack(struct stp_context *c);

static __always_inline bool stp_is_on_roomy_stack(const struct stp_context *c)
{
	return current_stack_pointer - c->roomy_stack_start < c->roomy_stack_bytes;
}

static __always_inline void stp_claim_context(struct stp_context *c, const struct stp_site *site,
					      int probe_type, struct pt_regs *regs)
{
	/* Only this CPU's traps and NMIs look, and they see its accesses in the program's order. */
	WRITE_ONCE(c->busy, 1);
	barrier();
	c->site = site;
	c->probe_type = probe_type;
	c->regs = regs;
}

/* False if the handler must not run. Then there is nothing to end. */
static __always_inline bool stp_hit_begin(struct stp_hit *hit, const struct stp_site *site,
					  int probe_type, struct pt_regs *regs)
{
	struct stp_context *c;

	local_irq_save(hit->irq_flags);
	if (unlikely(!stp_session_is_running()))
		goto skip;
	c = raw_cpu_read(stp_cpu_context);
	if (unlikely(c->busy)) {
		stp_count_loss(STP_LOSS_REENTRY, site, 1);
		goto skip;
	}
	stp_claim_context(c, site, probe_type, regs);
	/* Most hits come on the same stack as the last. */
	if (unlikely(!stp_is_on_roomy_stack(c)) && stp_skip_for_low_stack(c)) {
		WRITE_ONCE(c->busy, 0);
		goto skip;
	}
	hit->c = c;
	return true;
skip:
	local_irq_restore(hit->irq_flags);
	return false;
}

/*
 * The same with no call, so that the caller need save few registers. If this gives false, nothing
 * has been counted, and the caller is to try stp_hit_begin() in some function of its own.
 */
static __always_inline bool stp_hit_begin_plainly(struct stp_hit *hit, const struct stp_site *site,
						  int probe_type, struct pt_regs *regs)
{
	local_irq_save(hit->irq_flags);
	hit->c = raw_cpu_read(stp_cpu_context);
	if (unlikely(!stp_session_is_running() || hit->c->busy || !stp_is_on_roomy_stack(hit->c))) {
		local_irq_restore(hit->irq_flags);
		return false;
	}
	stp_claim_context(hit->c, site, probe_type, regs);
	return true;
}

static __always_inline void stp_hit_run(struct stp_hit *hit, stp_handler handler)
{
	if (unlikely(--hit->c->hits_until_measured < 0))
		stp_run_measured(hit->c, handler);
	else
		stp_call_handler(hit->c, handler, false);
}

static __always_inline void stp_hit_end(struct stp_hit *hit)
{
	barrier();
	WRITE_ONCE(hit->c->busy, 0);
	local_irq_restore(hit->irq_flags);
}

/* A whole hit, for a family that has no state to pass. */
static __always_inline void stp_hit(const struct stp_site *site, int probe_type,
				    struct pt_regs *regs)
{
	struct stp_hit hit;

	if (stp_hit_begin(&hit, site, probe_type, regs)) {
		stp_hit_run(&hit, site->handler);
		stp_hit_end(&hit);
	}
}

#endif
