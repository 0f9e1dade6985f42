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
/* A queue stands still while the virtual CPU at its head is paused, so short waits stay out. */
#define SPINS_BEFORE_QUEUING 256

struct wait {
	stp_u32 spins;
	stp_u64 last_look, waited;
};

static void spin(struct wait *wait)
{
	stp_u64 now;

	stp_relax();
	if (++wait->spins % SPINS_PER_LOOK)
		return;
	now = stp_platform_monotonic_ns();
	wait->waited += STP_SMALLER(now - wait->last_look, LONGEST_STEP_NS);
	wait->last_look = now;
}

/* Looking first keeps the lock's cache line shared among those who wait. */
static _Bool looks_free(const struct stp_lock *lock, _Bool exclusive)
{
	int holders = __atomic_load_n(&lock->holders, __ATOMIC_RELAXED);

	return exclusive ? holders == 0 : holders >= 0;
}

/*
 * Only the head of the queue gives up. Those behind it have by then waited about as long. The
 * barriers here keep the turns in order, and stp_seize_lock()'s guards the globals.
 */
static _Bool take_in_turn(struct stp_lock *lock, _Bool exclusive, struct wait *wait)
{
	stp_u32 ticket = __atomic_fetch_add(&lock->next_ticket, 1, __ATOMIC_RELAXED);
	stp_u32 ahead;
	_Bool taken;

	__atomic_fetch_add(&lock->queued, 1, __ATOMIC_RELEASE);
	/* If all looked at every turn, each turn would cost a cache miss for every waiter. */
	while ((ahead = ticket - __atomic_load_n(&lock->ticket_served, __ATOMIC_ACQUIRE))) {
		while (ahead--)
			spin(wait);
	}
	while (!(taken = looks_free(lock, exclusive) && stp_seize_lock(lock, exclusive)) &&
	       wait->waited < PATIENCE_NS)
		spin(wait);
	__atomic_fetch_sub(&lock->queued, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&lock->ticket_served, ticket + 1, __ATOMIC_RELEASE);
	return taken;
}

_Bool stp_wait_for_lock(struct stp_context *c, const struct stp_lock_use *uses, stp_size index)
{
	struct stp_lock *lock = stp_lock_of(c, &uses[index]);
	_Bool exclusive = uses[index].exclusive;
	struct wait wait = { 0 };

	for (; wait.spins < SPINS_BEFORE_QUEUING; spin(&wait)) {
		if (looks_free(lock, exclusive) && stp_try_lock(lock, exclusive))
			return 1;
	}
	if (take_in_turn(lock, exclusive, &wait))
		return 1;
	stp_unlock_all(c, uses, index);
	stp_fail(c, "a handler held a global for over %llu seconds: is guru code blocking?",
		 PATIENCE_NS / 1000000000);
	return 0;
}
