// SPDX-License-Identifier: GPL-2.0
/* Tasks by their IDs, which the first PID namespace keeps in a radix tree. */
#include "../tasks.h"

#define PID_LIMIT (4L << 20)
#define SLOT_BITS (STP_SIZE(xa_node) > 64 * 8 ? 6 : 4)
/* In the two lowest bits of an entry that is no struct pid. */
#define INTERNAL 2

static stp_u64 first_namespace(void)
{
	static stp_u64 found;

	if (!found) {
		/* A task that is ending has given up its ID. */
		stp_u64 id = STP_OF_CURRENT(stp_u64, thread_pid)
				     ?: STP_PEEK(stp_u64, STP_OF_CURRENT(stp_u64, real_parent),
						 task_struct, thread_pid);

		found = STP_PEEK(stp_u64, id + STP_OFFSET(pid, numbers), upid, ns);
	}
	return found;
}

static _Bool is_node(stp_u64 entry)
{
	return (entry & 3) == INTERNAL && entry > 4096;
}

/* The struct pid, or 0. Then all IDs that differ only in the lowest `*shift` bits are unused. */
static stp_u64 find_id(stp_u64 pid, int *shift)
{
	stp_u64 tree = first_namespace() + STP_OFFSET(pid_namespace, idr) + STP_OFFSET(idr, idr_rt);
	stp_u64 entry = STP_PEEK(stp_u64, tree, xarray, xa_head);

	*shift = 32;
	if (!is_node(entry) ||
	    pid >> STP_PEEK(stp_u8, entry - INTERNAL, xa_node, shift) >> SLOT_BITS)
		return 0;
	*shift = STP_PEEK(stp_u8, entry - INTERNAL, xa_node, shift) + SLOT_BITS;
	while (is_node(entry) && *shift >= SLOT_BITS) {
		stp_u64 slots = entry - INTERNAL + STP_OFFSET(xa_node, slots);

		*shift -= SLOT_BITS;
		entry = stp_peek(slots + (pid >> *shift & ((1 << SLOT_BITS) - 1)) * sizeof(long),
				 sizeof(long));
	}
	return entry & 3 ? 0 : entry;
}

static stp_u64 task_of_id(stp_u64 id)
{
	stp_u64 link = id ? STP_PEEK(stp_u64, id, pid, tasks) : 0;

	return link ? link - STP_OFFSET(task_struct, pid_links) : 0;
}

stp_u64 stp_task_of_pid(stp_s64 pid)
{
	int shift;

	return pid > 0 && pid <= PID_LIMIT ? task_of_id(find_id(pid, &shift)) : 0;
}

STP_LONG_NATIVE(__pid2task, stp_s64 pid)
{
	return (stp_s64)stp_task_of_pid(pid);
}

STP_LONG_NATIVE(next_tid, stp_s64 after)
{
	int shift = 0;

	for (stp_s64 pid = after < 0 ? 0 : after; pid < PID_LIMIT; pid |= (1LL << shift) - 1) {
		stp_owe_work(c, STP_COST_OF_COMPARISON);
		if (task_of_id(find_id(++pid, &shift)))
			return pid;
	}
	return 0;
}

static _Bool descends_from(struct stp_context *c, stp_u64 task, stp_s64 root)
{
	while (STP_PEEK(int, task, task_struct, pid)) {
		task = STP_PEEK(stp_u64, task, task_struct, real_parent);
		stp_owe_work(c, STP_COST_OF_NEAR_CACHE_MISS);
		if (STP_PEEK(int, task, task_struct, tgid) == root)
			return 1;
	}
	return 0;
}

STP_LONG_NATIVE(__next_descendant, stp_s64 root, stp_s64 after)
{
	while ((after = stp_fn_next_tid(c, after))) {
		stp_u64 task = stp_task_of_pid(after);

		if (STP_PEEK(int, task, task_struct, tgid) == after && descends_from(c, task, root))
			break;
	}
	return after;
}
