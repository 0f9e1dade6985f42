// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a lock, in place of core/locks.c. A holder can be interrupted here, and cannot go on
 * until the hit that did so has ended. Such a hit waits only briefly, and is then skipped. The
 * interrupt may also want a lock of the kernel's that a waiter on another CPU holds, so none waits
 * for ever, and a site that has given up once is impatient for a while.
 */
#include "../abi/tally.h"
#include "hit.h"

#define BRIEF_WAIT 256
/* So a site spends at most this part of its time in waits that fail. */
#define STALLED_SHARE 100

static stp_u64 impatient_until[256];

_Bool stp_is_nested(void)
{
	const stp_size bytes_of_cpu = sizeof(*stp_runner) * STP_BPF_RUNNERS_PER_CPU;
	struct stp_whole_runner *own = stp_runner,
				*first = (void *)((stp_size)own / bytes_of_cpu * bytes_of_cpu);
	stp_u32 busy = 0;

#pragma unroll
	for (int i = 0; i < STP_BPF_RUNNERS_PER_CPU; i++)
		busy += __atomic_load_n(&first[i].shared.is_busy, __ATOMIC_RELAXED);
	return busy > 1;
}

/* After each brief wait. If the hit is to be given up, that has been counted. */
static _Bool has_waited_enough(struct stp_context *c)
{
	stp_u64 patience = stp_patience_ns();
	stp_size site = (stp_size)c->site / sizeof(*c->site) % STP_COUNT_OF(impatient_until);
	stp_u64 now;

	if (stp_is_nested()) {
		stp_count_loss(STP_LOSS_HELD_BELOW, c->site, 1);
		return 1;
	}
	now = bpf_monotonic_ns();
	if (!(c->cached & STP_CACHED_WAIT))
		stp_runner->waiting_since = now;
	c->cached |= STP_CACHED_WAIT;
	if (now - stp_runner->waiting_since > patience)
		__atomic_store_n(&impatient_until[site], now + STALLED_SHARE * patience,
				 __ATOMIC_RELAXED);
	if (now >= __atomic_load_n(&impatient_until[site], __ATOMIC_RELAXED))
		return 0;
	stp_count_loss(STP_LOSS_HELD_NEARBY, c->site, 1);
	return 1;
}

STP_COLD _Bool stp_wait_for_lock(struct stp_context *c, const struct stp_lock_use *uses,
				 stp_size index)
{
	for (stp_u32 tries = 1;
	     !stp_seize_lock(stp_lock_of(c, &uses[index]), uses[index].exclusive); tries++) {
		if (tries % BRIEF_WAIT || !has_waited_enough(c))
			continue;
		stp_unlock_all(c, uses, index);
		stp_runner->skips++;
		return 0;
	}
	return 1;
}

/* For the locks of stp_lock_briefly(), whose takers cannot be told of a failure. */
void stp_relax(void)
{
	struct stp_context *c = stp_own_context;

	if (++stp_runner->waits % BRIEF_WAIT || !has_waited_enough(c))
		return;
	stp_unlock_all(c, stp_runner->held, stp_runner->held_count);
	stp_runner->held_count = 0;
	c->print_at = c->print_start;
	c->nesting = 0;
	bpf_halt();
}

_Bool stp_bpf_lock(struct stp_context *c, const struct stp_lock_use *uses, stp_size count)
{
	if (!stp_lock_all(c, uses, count))
		return 0;
	stp_runner->held = uses;
	stp_runner->held_count = count;
	return 1;
}

_Bool stp_bpf_lock_and_gather(struct stp_context *c, const struct stp_lock_use *uses,
			      stp_size count)
{
	return stp_lock_all(c, uses, count) && stp_gather(c, uses, count);
}

void stp_bpf_unlock(struct stp_context *c, const struct stp_lock_use *uses, stp_size count)
{
	stp_runner->held_count = 0;
	stp_unlock_all(c, uses, count);
}
