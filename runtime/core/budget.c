// SPDX-License-Identifier: GPL-2.0
/* Hands out the slices of a hit's budget. abi/budget.h has the rules. */
#include "internal.h"

/* By default, MAXACTION_INTERRUPTIBLE is MAXACTION times this. */
#define LIFE_ACTION_FACTOR 10
/* BPF cannot run a long read in pieces, so its one hit gets the budgets of this many. */
#define PIECES_OF_READ 32

static _Bool is_life_probe(const struct stp_context *c)
{
	return c->probe_type == _STP_PROBE_HANDLER_BEEN;
}

/* A report of a whole array is usual in a procfs probe, as it is in an end probe. */
static _Bool is_procfs_probe(const struct stp_context *c)
{
	return c->probe_type == _STP_PROBE_HANDLER_PROCFS;
}

static stp_s64 all_actions(const struct stp_context *c)
{
	if (is_life_probe(c))
		return stp_session.life_actions;
#ifdef STP_BPF_TARGET
	if (is_procfs_probe(c) && c->site->procfs.is_unbounded)
		return STP_SMALLER(stp_script.limits.life_actions, STP_NO_LIMIT / PIECES_OF_READ) *
		       PIECES_OF_READ;
#endif
	return is_procfs_probe(c) ? stp_script.limits.life_actions : stp_script.limits.actions;
}

static stp_s64 work_for(stp_s64 actions)
{
	stp_s64 work;

	if (__builtin_mul_overflow(actions, STP_WORK_PER_ACTION, &work))
		return STP_NO_LIMIT;
	return STP_LARGER(work, STP_LEAST_WORK);
}

stp_s64 stp_work_of_hit(void)
{
	return work_for(stp_script.limits.actions);
}

static stp_s64 all_work(const struct stp_context *c)
{
	stp_s64 actions = all_actions(c);

	/* It cannot be interrupted, so by default it gets no more time than any other hit. */
	if (is_procfs_probe(c))
		actions = STP_LARGER(actions / LIFE_ACTION_FACTOR, stp_script.limits.actions);
	return work_for(actions);
}

void stp_budget_prepare(void)
{
	stp_s64 fewest = STP_SMALLER(stp_script.limits.actions, stp_script.limits.life_actions);

	stp_session.first_actions = STP_SMALLER(fewest, STP_ACTIONS_PER_SLICE);
}

/* Most hits end within their first slice, and never need to know the rest. */
static void hold_back_the_rest(struct stp_context *c)
{
	c->actions_held_back = all_actions(c) - stp_session.first_actions;
	c->work_held_back = all_work(c) - STP_WORK_PER_SLICE;
	c->cached |= STP_CACHED_LONG_HIT;
}

void stp_lift_budget(struct stp_context *c)
{
	c->actions_left = c->work_left = 0;
	c->actions_held_back = c->work_held_back = STP_NO_LIMIT;
	c->cached = STP_CACHED_LONG_HIT;
}

stp_s64 stp_actions_remaining(const struct stp_context *c)
{
	stp_s64 held_back = c->cached & STP_CACHED_LONG_HIT
				    ? c->actions_held_back
				    : all_actions(c) - stp_session.first_actions;

	return STP_LARGER(c->actions_left + held_back, 0);
}

_Bool stp_has_spent_share(const struct stp_context *c, stp_s64 shares)
{
	if (!(c->cached & STP_CACHED_LONG_HIT))
		return 0;
	return all_actions(c) - (c->actions_left + c->actions_held_back) >
		       all_actions(c) / shares ||
	       all_work(c) - (c->work_left + c->work_held_back) > all_work(c) / shares;
}

static void top_up(stp_s64 *left, stp_s64 *held_back, stp_s64 slice)
{
	stp_s64 given = STP_SMALLER(*held_back, slice - *left);

	*held_back -= given;
	*left += given;
}

static void fail_budget(struct stp_context *c)
{
	const char *flag =
		is_life_probe(c) || is_procfs_probe(c)
			? "-DMAXACTION_INTERRUPTIBLE=N, by default 10 times -DMAXACTION=N"
			: "-DMAXACTION=N";

	if (c->actions_left < 0)
		stp_fail(c,
			 "MAXACTION exceeded: this handler may run %lld statements "
			 "(raise that with %s)",
			 all_actions(c), flag);
	else
		stp_fail(c,
			 "MAXACTION exceeded: this handler may do about %lld ms of work on "
			 "strings, patterns, arrays, stacks and output (raise that with %s)",
			 all_work(c) / 1000000, flag);
	c->cached |= STP_CACHED_BUDGET_IS_SPENT;
	c->actions_held_back = c->work_held_back = 0;
}

_Bool stp_renew_budget(struct stp_context *c)
{
	_Bool is_first = !(c->cached & STP_CACHED_LONG_HIT);

	if (is_first)
		hold_back_the_rest(c);
	stp_platform_end_slice(c, is_first);
	top_up(&c->actions_left, &c->actions_held_back, STP_ACTIONS_PER_SLICE);
	top_up(&c->work_left, &c->work_held_back, STP_WORK_PER_SLICE);
	if (c->actions_left < 0 || c->work_left < 0) {
		fail_budget(c);
		return 0;
	}
	stp_platform_pause(c, STP_NULL);
	return 1;
}
