/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The locks that make a handler atomic with respect to its globals. A handler takes all that it
 * needs in one go, in the order of the globals, and cannot be interrupted while it holds them.
 */
#ifndef STP_ABI_LOCKS_H
#define STP_ABI_LOCKS_H

#include "context.h"

#define STP_LOCK_WRITER (-1)

struct __attribute__((aligned(64))) stp_lock {
	int holders; /* The number of readers, or STP_LOCK_WRITER. */
	int waiting_writers;
};

struct stp_lock_use {
	struct stp_lock *lock;
	_Bool exclusive;
};

static inline _Bool stp_try_lock(const struct stp_lock_use *use)
{
	int holders = 0;

	if (!use->exclusive) {
		holders = __atomic_load_n(&use->lock->holders, __ATOMIC_RELAXED);
		if (holders < 0 || __atomic_load_n(&use->lock->waiting_writers, __ATOMIC_RELAXED))
			return 0;
	}
	return __atomic_compare_exchange_n(&use->lock->holders, &holders,
					   use->exclusive ? STP_LOCK_WRITER : holders + 1, 0,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

static inline void stp_unlock_all(const struct stp_lock_use *uses, stp_size count)
{
	for (stp_size i = 0; i < count; i++) {
		if (uses[i].exclusive)
			__atomic_store_n(&uses[i].lock->holders, 0, __ATOMIC_RELEASE);
		else
			__atomic_fetch_sub(&uses[i].lock->holders, 1, __ATOMIC_RELEASE);
	}
}

/* Waits for uses[index]. If that takes seconds, it releases those before it and raises an error. */
_Bool stp_wait_for_lock(struct stp_context *c, const struct stp_lock_use *uses, stp_size index);

static inline _Bool stp_lock_all(struct stp_context *c, const struct stp_lock_use *uses,
				 stp_size count)
{
	for (stp_size i = 0; i < count; i++) {
		if (stp_unlikely(!stp_try_lock(&uses[i])) && !stp_wait_for_lock(c, uses, i))
			return 0;
	}
	return 1;
}

#endif
