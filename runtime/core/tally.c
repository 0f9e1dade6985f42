// SPDX-License-Identifier: GPL-2.0
/* Gathering the CPUs' shares of the tallies. abi/tally.h has the rules. */
#include "internal.h"

/* Returns the work that it took. */
static stp_s64 move_share(struct stp_context *from, const struct stp_global *global)
{
	struct stp_aggregate *samples = STP_SHARE(from, struct stp_aggregate, global);
	stp_s64 *count = STP_SHARE(from, stp_s64, global);
	stp_s64 work = STP_COST_OF_NEAR_CACHE_MISS;

	if (global->key_count)
		return stp_empty_share_caches(from, global);
	if (global->kind == STP_LONG) {
		*(stp_s64 *)global->storage = STP_WRAP(*(stp_s64 *)global->storage, +, *count);
		*count = 0;
	} else if (samples->count) {
		struct stp_aggregate *whole = *(struct stp_aggregate **)global->storage;

		stp_aggregate_merge(whole, samples, global);
		work += (stp_s64)stp_bytes_with_buckets(global) / 4;
		if (global->tracks_percentiles)
			work += stp_percentiles_merge(whole, samples, global);
		stp_aggregate_clear(samples, global);
	}
	return work;
}

/* With a `payer` it stops when the budget is spent. The shares that are left still count. */
static _Bool move_shares(struct stp_context *payer)
{
	for (stp_u32 i = 0; i < stp_script.global_count; i++) {
		if (!stp_script.globals[i].has_shares)
			continue;
		for (struct stp_context *from = stp_session.contexts; from; from = from->next) {
			stp_s64 work = move_share(from, &stp_script.globals[i]);

			if (payer && !stp_spend_work(payer, work))
				return 0;
		}
	}
	return 1;
}

void stp_move_shares(void)
{
	move_shares(STP_NULL);
}

static void unlock_until(const struct stp_context *end)
{
	for (struct stp_context *owner = stp_session.contexts; owner != end; owner = owner->next)
		stp_unlock(&owner->tally_lock, 1);
}

_Bool stp_gather(struct stp_context *c, const struct stp_lock_use *held, stp_size held_count)
{
	for (struct stp_context *owner = stp_session.contexts; owner; owner = owner->next) {
		const struct stp_lock_use use = { &owner->tally_lock, 1 };

		if (!stp_lock_all(c, &use, 1)) {
			unlock_until(owner);
			stp_unlock_all(c, held, held_count);
			return 0;
		}
	}
	if (move_shares(c))
		return 1;
	stp_finish_gathering();
	stp_unlock_all(c, held, held_count);
	return 0;
}

void stp_finish_gathering(void)
{
	unlock_until(STP_NULL);
}
