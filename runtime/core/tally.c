// SPDX-License-Identifier: GPL-2.0
/* Gathering the CPUs' shares of the tallies. abi/tally.h has the rules. */
#include "internal.h"

static void move_share(struct stp_context *from, const struct stp_global *global)
{
	struct stp_aggregate *samples = STP_SHARE(from, struct stp_aggregate, global);
	stp_s64 *count = STP_SHARE(from, stp_s64, global);

	if (global->kind == STP_LONG) {
		*(stp_s64 *)global->storage = STP_WRAP(*(stp_s64 *)global->storage, +, *count);
		*count = 0;
	} else if (samples->count) {
		stp_aggregate_merge(*(struct stp_aggregate **)global->storage, samples, global);
		stp_aggregate_clear(samples, global);
	}
}

void stp_move_shares(void)
{
	for (stp_u32 i = 0; i < stp_script.global_count; i++) {
		if (!stp_script.globals[i].has_shares)
			continue;
		for (struct stp_context *from = stp_session.contexts; from; from = from->next)
			move_share(from, &stp_script.globals[i]);
	}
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
	stp_move_shares();
	return 1;
}

void stp_finish_gathering(void)
{
	unlock_until(STP_NULL);
}
