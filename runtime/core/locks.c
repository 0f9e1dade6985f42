// SPDX-License-Identifier: GPL-2.0
#include "internal.h"

/*
 * A holder cannot be interrupted and its work is bounded, so waiting is safe, even for a virtual
 * CPU that is paused. Only guru code that blocks while it holds a lock can cause a deadlock. Give
 * up on that before the kernel's watchdog does.
 */
#define PATIENCE_NS 8000000000ULL
/* A longer gap between two looks at the clock means that this CPU was itself paused. */
#define LONGEST_STEP_NS 100000000ULL
#define SPINS_PER_LOOK 256

_Bool stp_wait_for_lock(struct stp_context *c, const struct stp_lock_use *uses, stp_size index)
{
	const struct stp_lock_use *use = &uses[index];
	struct stp_lock *lock = stp_lock_of(c, use);
	stp_u64 last_look = 0, waited = 0;
	_Bool taken = 0;

	if (use->exclusive)
		__atomic_fetch_add(&lock->waiting_writers, 1, __ATOMIC_RELAXED);
	for (stp_u32 spins = 1; !taken && waited < PATIENCE_NS; spins++) {
		int holders = __atomic_load_n(&lock->holders, __ATOMIC_RELAXED);

		taken = (holders == 0 || !use->exclusive) && stp_try_lock(lock, use->exclusive);
		if (!taken)
			__builtin_ia32_pause();
		if (spins % SPINS_PER_LOOK == 0) {
			stp_u64 now = stp_platform_monotonic_ns();

			waited += STP_SMALLER(now - last_look, LONGEST_STEP_NS);
			last_look = now;
		}
	}
	if (use->exclusive)
		__atomic_fetch_sub(&lock->waiting_writers, 1, __ATOMIC_RELAXED);
	if (!taken) {
		stp_unlock_all(c, uses, index);
		stp_fail(c, "a handler held a global for over %llu seconds: is guru code blocking?",
			 PATIENCE_NS / 1000000000);
	}
	return taken;
}
