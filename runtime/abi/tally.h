/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tally is a global that frequent handlers only add to. The order of additions cannot be told, so
 * they do not take turns. A scalar has a share in each CPU's context, and an array is searched with
 * no lock. A CPU adds to its cached share of an element (see shares.h), or else atomically.
 *
 * If a timer or procfs handler uses a tally too, those that add hold their own CPU's tally lock,
 * and it gathers: it takes every CPU's, and moves the shares into the globals.
 */
#ifndef STP_ABI_TALLY_H
#define STP_ABI_TALLY_H

#include "locks.h"
#include "lookup.h"
#include "samples.h"

#define STP_SHARE(c, type, global) ((type *)((char *)(c)->shares + (global)->share_offset))

/*
 * For a lock whose holder runs no statement of the script, and so cannot fail to release it. The
 * acquire and the release of these two pair with each other.
 */
/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it. */
STP_INLINE void stp_lock_briefly(stp_u8 *is_held)
{
	while (stp_unlikely(__atomic_exchange_n(is_held, 1, __ATOMIC_ACQUIRE))) {
		while (__atomic_load_n(is_held, __ATOMIC_RELAXED))
			stp_relax();
	}
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the store writes it. */
STP_INLINE void stp_unlock_briefly(stp_u8 *is_held)
{
	__atomic_store_n(is_held, 0, __ATOMIC_RELEASE);
}

STP_INLINE void stp_add_atomically(void *number, stp_s64 amount)
{
	__atomic_fetch_add((stp_u64 *)number, (stp_u64)amount, __ATOMIC_RELAXED);
}

/* These take the value of an element. */

STP_INLINE void *stp_share_of_element(struct stp_context *c, void *value,
				      const struct stp_global *global)
{
	return stp_cached_share(c, global, &global->element_cache, stp_value_element(value)->number,
				value);
}

STP_INLINE void stp_tally_number(struct stp_context *c, void *value,
				 const struct stp_global *global, stp_s64 amount)
{
	stp_s64 *share = (stp_s64 *)stp_share_of_element(c, value, global);

	if (stp_likely(share))
		*share = STP_WRAP(*share, +, amount);
	else
		stp_add_atomically(value, amount);
}

void stp_add_sample_together(void *value, const struct stp_global *global, stp_s64 sample);

STP_INLINE void stp_tally_sample(struct stp_context *c, void *value,
				 const struct stp_global *global, stp_s64 sample)
{
	void *share = stp_share_of_element(c, value, global);

	if (stp_likely(share))
		stp_add_sample((struct stp_aggregate *)share, global, sample);
	else
		stp_add_sample_together(value, global, sample);
}

/* Comes first, if the global tracks percentiles. False, with an error, if there is no memory. */
_Bool stp_tally_for_percentiles(struct stp_context *c, void *value, const struct stp_global *global,
				stp_s64 sample);

/* Comes after the handler's other locks. On failure it raises an error and releases them too. */
_Bool stp_gather(struct stp_context *c, const struct stp_lock_use *held, stp_size held_count);
void stp_finish_gathering(void);

#endif
