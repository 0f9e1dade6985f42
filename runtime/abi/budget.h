/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a hit may spend. An action is a statement. Work is all else that takes time, counted in
 * about the nanoseconds that it needs at worst, and never by a clock: a script that fits its budget
 * on one machine fits it on all. Both are handed out in slices, so that a long hit can be timed, or
 * can yield the CPU, between them.
 */
#ifndef STP_ABI_BUDGET_H
#define STP_ABI_BUDGET_H

#include "context.h"

/* For when either count has gone below 0. False, with an error that nothing catches, at the end. */
STP_COLD _Bool stp_renew_budget(struct stp_context *c);

/* These two may yield the CPU, so the caller must hold no lock and no pointer that RCU guards. */

STP_INLINE _Bool stp_spend_actions(struct stp_context *c, stp_s64 actions)
{
	return stp_likely((c->actions_left -= actions) >= 0) || stp_renew_budget(c);
}

STP_INLINE _Bool stp_spend_work(struct stp_context *c, stp_s64 work)
{
	return stp_likely((c->work_left -= work) >= 0) || stp_renew_budget(c);
}

/* For bounded work that cannot stop half-way. The next stp_spend_work() settles it. */
STP_INLINE void stp_owe_work(struct stp_context *c, stp_s64 work)
{
	c->work_left -= work;
}

#endif
