/* SPDX-License-Identifier: GPL-2.0 */
/*
 * @entry values, from a call to its return. The key is the call's place on a stack, which tells
 * both its thread and its depth. It is even, and not 0. Only that thread touches the slot.
 */
#ifndef STP_BPF_PENDING_CALLS_H
#define STP_BPF_PENDING_CALLS_H

#include "../abi/bpf_calls.h"
#include "hit.h"

/* In the key of a call whose values are not all there yet. */
#define STP_CALL_IS_UNFINISHED 1

struct stp_pending_call {
	stp_u64 key;
	char values[];
};

STP_INLINE struct stp_pending_call *stp_first_slot(const struct stp_pending_calls *calls,
						   stp_u64 key)
{
	stp_u64 index = (key * 0x9e3779b97f4a7c15ULL >> 32) * calls->slot_count >> 32;

	return (void *)(calls->slots + index * calls->slot_bytes);
}

#define stp_for_each_slot(call, calls, key)                                                        \
	for (stp_u64 left = ((call) = stp_first_slot(calls, key), (calls)->reach); left;           \
	     left--, (call) = (void *)((char *)(call) + (calls)->slot_bytes))

/* A race can only leave the most too low. */
STP_INLINE void stp_count_pending_call(struct stp_pending_calls *calls)
{
	stp_u64 pending = __atomic_add_fetch(&calls->pending, 1, __ATOMIC_RELAXED);

	if (pending > __atomic_load_n(&calls->most_pending, __ATOMIC_RELAXED))
		__atomic_store_n(&calls->most_pending, pending, __ATOMIC_RELAXED);
}

/* NULL, and counted, if there is no room. */
STP_INLINE struct stp_pending_call *stp_begin_call(struct stp_pending_calls *calls, stp_u64 key)
{
	stp_u64 unfinished = key | STP_CALL_IS_UNFINISHED;
	struct stp_pending_call *call;

	stp_for_each_slot(call, calls, key)
	{
		stp_u64 found = 0;

		/* Its acquire pairs with the release in stp_end_call(). */
		if (__atomic_compare_exchange_n(&call->key, &found, unfinished, 0, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED)) {
			stp_count_pending_call(calls);
			return call;
		}
		if ((found | STP_CALL_IS_UNFINISHED) == unfinished) {
			__atomic_fetch_add(&calls->abandoned, found == key, __ATOMIC_RELAXED);
			__atomic_store_n(&call->key, unfinished, __ATOMIC_RELAXED);
			return call;
		}
	}
	stp_count_loss(STP_LOSS_RETURN, stp_own_context->site, 1);
	return STP_NULL;
}

/* Once its values are there. */
STP_INLINE void stp_await_return(struct stp_pending_call *call, stp_u64 key)
{
	__atomic_store_n(&call->key, key, __ATOMIC_RELAXED);
}

/* NULL if it began before the script did, or was counted as lost then. */
STP_INLINE struct stp_pending_call *stp_find_call(const struct stp_pending_calls *calls,
						  stp_u64 key)
{
	struct stp_pending_call *call;

	stp_for_each_slot(call, calls, key)
	{
		if (__atomic_load_n(&call->key, __ATOMIC_RELAXED) == key)
			return call;
	}
	return STP_NULL;
}

STP_INLINE void stp_end_call(struct stp_pending_calls *calls, struct stp_pending_call *call)
{
	__atomic_fetch_sub(&calls->pending, 1, __ATOMIC_RELAXED);
	__atomic_store_n(&call->key, 0, __ATOMIC_RELEASE);
}

#endif
