/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that make a handler atomic with respect to its globals. A handler takes all that it
 * needs in one go, in the order of the globals, and cannot be interrupted while it holds them.
 * Whoever has waited a while joins a queue, so that neither readers nor writers can starve.
 */
#ifndef STP_ABI_LOCKS_H
#define STP_ABI_LOCKS_H

#include "shares.h"

#define STP_LOCK_WRITER (-1)

/* Each in a cache line of its own. */
#define STP_DEFINE_LOCK(name) static struct stp_lock name __attribute__((aligned(64)))
/* Stands for the tally lock of the handler's own CPU, which comes last. */
#define STP_OWN_TALLY_LOCK ((struct stp_lock *)0)
/* Stands for the lock of the current thread's stripe, which comes before that. */
#define STP_OWN_STRIPE_LOCK ((struct stp_lock *)1)

struct stp_lock_use {
	struct stp_lock *lock;
	_Bool exclusive;
};

STP_INLINE struct stp_lock *stp_lock_of(struct stp_context *c, const struct stp_lock_use *use)
{
	if (use->lock == STP_OWN_STRIPE_LOCK)
		return stp_share_header(c)->stripe_lock;
	return use->lock == STP_OWN_TALLY_LOCK ? &c->tally_lock : use->lock;
}

/* Without regard to the queue. Its acquire pairs with the releases in stp_unlock(). */
STP_INLINE _Bool stp_seize_lock(struct stp_lock *lock, _Bool exclusive)
{
	int holders = exclusive ? 0 : __atomic_load_n(&lock->holders, __ATOMIC_RELAXED);

	return holders >= 0 &&
	       __atomic_compare_exchange_n(&lock->holders, &holders,
					   exclusive ? STP_LOCK_WRITER : holders + 1, 0,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

STP_INLINE _Bool stp_try_lock(struct stp_lock *lock, _Bool exclusive)
{
	return !__atomic_load_n(&lock->queued, __ATOMIC_RELAXED) && stp_seize_lock(lock, exclusive);
}

/* Pairs with stp_seize_lock(). A reader releases too, so that its loads precede a writer. */
STP_INLINE void stp_unlock(struct stp_lock *lock, _Bool exclusive)
{
	if (exclusive)
		__atomic_store_n(&lock->holders, 0, __ATOMIC_RELEASE);
	else
		__atomic_fetch_sub(&lock->holders, 1, __ATOMIC_RELEASE);
}

STP_INLINE void stp_unlock_all(struct stp_context *c, const struct stp_lock_use *uses,
			       stp_size count)
{
#pragma GCC unroll 3
	for (stp_size i = 0; i < count; i++)
		stp_unlock(stp_lock_of(c, &uses[i]), uses[i].exclusive);
}

/* Waits for uses[index]. If that takes seconds, it releases those before it and raises an error. */
_Bool stp_wait_for_lock(struct stp_context *c, const struct stp_lock_use *uses, stp_size index);

STP_INLINE _Bool stp_lock_all(struct stp_context *c, const struct stp_lock_use *uses,
			      stp_size count)
{
#pragma GCC unroll 3
	for (stp_size i = 0; i < count; i++) {
		if (stp_unlikely(!stp_try_lock(stp_lock_of(c, &uses[i]), uses[i].exclusive)) &&
		    !stp_wait_for_lock(c, uses, i))
			return 0;
	}
	return 1;
}

#endif
