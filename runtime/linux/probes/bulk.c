// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/kprobes.h>

#include "../compat/ftrace.h"
#include "../compat/idle.h"
#include "../family.h"
#include "bulk.h"
#include "ftrace_filter.h"
#include STP_ARCH_KERNEL_FILE(hook_registers.h)

struct member {
	struct kprobe *kprobe;
	struct member *next;
};

struct stp_bulk {
	struct ftrace_ops ftrace;
	bool has_filter, is_armed;
	/* A hash table of the members, by address. */
	struct member **buckets;
	unsigned int bucket_bits;
	struct member *members;
	unsigned int member_count;
	/* Each one once. */
	unsigned long *addresses;
	unsigned int address_count;
};

static struct member **bucket_of(const struct stp_bulk *bulk, unsigned long address)
{
	return &bulk->buckets[hash_long(address, bulk->bucket_bits)];
}

/* The first member at `address` from `member` on. */
static struct member *find(struct member *member, unsigned long address)
{
	while (member && (unsigned long)member->kprobe->addr != address)
		member = member->next;
	return member;
}

#define for_each_member_at(member, bulk, address)                                                  \
	for (struct member *member = find(*bucket_of(bulk, address), address); member;             \
	     member = find(member->next, address))

static void on_call(unsigned long address, unsigned long caller, struct ftrace_ops *ftrace,
		    struct ftrace_regs *ftrace_regs)
{
	struct stp_bulk *bulk = container_of(ftrace, struct stp_bulk, ftrace);
	STP_HOOK_REGISTERS(regs, ftrace_regs);

	if (!ftrace_get_regs(ftrace_regs))
		return;
	for_each_member_at(member, bulk, address)
		member->kprobe->pre_handler(member->kprobe, regs);
}

struct stp_bulk *stp_bulk_create(unsigned int capacity)
{
	struct stp_bulk *bulk = stp_allocate_table(1, sizeof(*bulk));

	if (!bulk)
		return NULL;
	bulk->ftrace.func = on_call;
	bulk->ftrace.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_RECURSION;
	/* Otherwise the handler skips such a hit itself, and counts it. */
	if (!STP_IDLE_IS_PROBEABLE)
		bulk->ftrace.flags |= FTRACE_OPS_FL_RCU;
	bulk->bucket_bits = order_base_2(capacity) + 1;
	bulk->buckets = stp_allocate_table(1UL << bulk->bucket_bits, sizeof(struct member *));
	bulk->members = stp_allocate_table(capacity, sizeof(*bulk->members));
	bulk->addresses = stp_allocate_table(capacity, sizeof(*bulk->addresses));
	if (bulk->buckets && bulk->members && bulk->addresses)
		return bulk;
	stp_bulk_destroy(bulk);
	return NULL;
}

void stp_bulk_add(struct stp_bulk *bulk, struct kprobe *kprobe)
{
	unsigned long address = (unsigned long)kprobe->addr;
	struct member **bucket = bucket_of(bulk, address);
	struct member *member = &bulk->members[bulk->member_count++];

	if (!find(*bucket, address))
		bulk->addresses[bulk->address_count++] = address;
	*member = (struct member){ kprobe, *bucket };
	*bucket = member;
}

struct refusal {
	struct stp_bulk *bulk;
	void (*refuse)(struct kprobe *kprobe, void *argument);
	void *argument;
};

static void refuse_members(unsigned long address, void *argument)
{
	const struct refusal *refusal = argument;

	for_each_member_at(member, refusal->bulk, address)
		refusal->refuse(member->kprobe, refusal->argument);
}

int stp_bulk_seal(struct stp_bulk *bulk, void (*refuse)(struct kprobe *, void *), void *argument)
{
	struct refusal refusal = { bulk, refuse, argument };
	int added = stp_filter_calls(&bulk->ftrace, bulk->addresses, bulk->address_count,
				     refuse_members, &refusal);

	bulk->has_filter = added > 0;
	return min(added, 0);
}

int stp_bulk_arm(struct stp_bulk *bulk)
{
	int error;

	if (!bulk->has_filter)
		return 0;
	error = register_ftrace_function(&bulk->ftrace);
	bulk->is_armed = !error;
	return error;
}

void stp_bulk_disarm(struct stp_bulk *bulk)
{
	if (!bulk->is_armed)
		return;
	unregister_ftrace_function(&bulk->ftrace);
	bulk->is_armed = false;
}

void stp_bulk_destroy(struct stp_bulk *bulk)
{
	stp_bulk_disarm(bulk);
	ftrace_free_filter(&bulk->ftrace);
	stp_platform_free(bulk->addresses);
	stp_platform_free(bulk->members);
	stp_platform_free(bulk->buckets);
	stp_platform_free(bulk);
}
