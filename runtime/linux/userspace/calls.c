// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/uprobes.h>

#include "calls.h"

static void forget(struct stp_call *call)
{
	list_del(&call->link);
	kfree(call);
}

/*
 * Calls below the stack pointer were left by longjmp or an exception. Those at it are tail calls,
 * of which the kernel follows only so many, or were left in the same way.
 */
static void forget_abandoned(struct stp_thread *thread, const void *owner, unsigned long stack)
{
	struct stp_call *call, *next;
	unsigned int chained = 0;

	list_for_each_entry_safe(call, next, &thread->calls, link) {
		if (call->stack > stack)
			break;
		if (call->stack < stack ||
		    (call->owner == owner && ++chained > MAX_URETPROBE_DEPTH))
			forget(call);
	}
}

struct stp_call *stp_push_call(const void *owner, unsigned long stack, size_t bytes)
{
	struct stp_thread *thread = stp_get_thread(current);
	struct stp_call *call;

	if (!thread)
		return NULL;
	forget_abandoned(thread, owner, stack);
	call = kzalloc(sizeof(*call) + bytes, GFP_KERNEL | __GFP_NOWARN);
	if (!call)
		return NULL;
	call->owner = owner;
	call->stack = stack;
	call->bytes = bytes;
	list_add(&call->link, &thread->calls);
	return call;
}

struct stp_call *stp_pop_call(const void *owner, unsigned long stack)
{
	struct stp_thread *thread = stp_find_thread();
	struct stp_call *call;

	if (!thread)
		return NULL;
	list_for_each_entry(call, &thread->calls, link) {
		if (call->stack >= stack)
			break;
		if (call->owner == owner && stack - call->stack <= sizeof(long)) {
			list_del(&call->link);
			return call;
		}
	}
	return NULL;
}

void stp_inherit_calls(struct task_struct *child)
{
	struct stp_thread *parent = stp_find_thread(), *heir;
	struct stp_call *call;

	if (!parent || list_empty(&parent->calls))
		return;
	heir = stp_get_thread(child);
	if (!heir)
		return;
	list_for_each_entry(call, &parent->calls, link) {
		struct stp_call *copy =
			kmemdup(call, sizeof(*call) + call->bytes, GFP_ATOMIC | __GFP_NOWARN);

		if (copy)
			list_add_tail(&copy->link, &heir->calls);
	}
}

void stp_forget_calls(struct stp_thread *thread)
{
	while (!list_empty(&thread->calls))
		forget(list_first_entry(&thread->calls, struct stp_call, link));
}
