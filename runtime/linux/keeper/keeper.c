// SPDX-License-Identifier: GPL-2.0
/* The whole of the keeper, which is a module of its own. */
#include <linux/module.h>
#include <linux/workqueue.h>

#include "../compat/ftrace.h"
#include "keeper.h"

/* A ticket's low byte is its place in these tables. */
#define PLACES 256

__visible u32 stp_good_tickets[PLACES];
__visible stp_return_callback stp_callbacks[PLACES];
__visible DEFINE_PER_CPU(unsigned long, stp_returns);
static DEFINE_PER_CPU(unsigned long, calls);

static DEFINE_MUTEX(lock);
static unsigned int tickets_out;
static bool holds_itself;

STP_DEFINE_LANDING(stp_landing, stp_good_tickets, stp_callbacks, stp_returns);

static bool has_pending_calls(void)
{
	unsigned long pending = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		pending += per_cpu(calls, cpu) - READ_ONCE(per_cpu(stp_returns, cpu));
	return pending;
}

static void let_go_if_idle(struct work_struct *work);
static DECLARE_DEFERRABLE_WORK(next_look, let_go_if_idle);

static void let_go_if_idle(struct work_struct *work)
{
	mutex_lock(&lock);
	if (holds_itself && !tickets_out) {
		holds_itself = has_pending_calls();
		if (holds_itself)
			queue_delayed_work(system_long_wq, &next_look, HZ);
		else
			module_put(THIS_MODULE);
	}
	mutex_unlock(&lock);
}

static void revoke(u32 ticket)
{
	WRITE_ONCE(stp_good_tickets[ticket % PLACES], ticket + PLACES);
}

static u32 issue(stp_return_callback callback)
{
	u32 place = 1, ticket = 0;

	mutex_lock(&lock);
	while (place < PLACES && stp_callbacks[place])
		place++;
	if (place < PLACES) {
		stp_callbacks[place] = callback;
		ticket = stp_good_tickets[place] |= place;
		tickets_out++;
		if (!holds_itself)
			__module_get(THIS_MODULE);
		holds_itself = true;
	}
	mutex_unlock(&lock);
	return ticket;
}

static void hand_in(u32 ticket)
{
	mutex_lock(&lock);
	stp_callbacks[ticket % PLACES] = NULL;
	tickets_out--;
	mutex_unlock(&lock);
	let_go_if_idle(NULL);
}

const struct stp_keeper STP_KEEPER_SYMBOL = { issue, revoke, hand_in, stp_landing, &calls };
#define EXPORT_EXPANDED(symbol) EXPORT_SYMBOL_GPL(symbol)
EXPORT_EXPANDED(STP_KEEPER_SYMBOL);

static void __exit unload(void)
{
	cancel_delayed_work_sync(&next_look);
	/* A return is counted a few instructions before it leaves. */
	stp_wait_for_trampolines();
}

module_exit(unload);
MODULE_DESCRIPTION("Where calls under Spile's return probes return to");
MODULE_LICENSE("GPL");
