// SPDX-License-Identifier: GPL-2.0
/*
 * A record joins one bucket's chain for good. When its thread goes it is only marked as free, for
 * the next thread that hashes there, so no search ever meets a removal.
 */
#include "map.h"

#define THREAD_BUCKETS 4096
#define FIRST_RECORDS 64
#define NO_OWNER 0

struct record {
	struct record *next;
	stp_u64 owner;
	stp_word values[];
};

char *stp_no_thread_values;
static struct record **records_by_thread;
static struct stp_cutter record_cutter;
static stp_u8 is_cutting;

static stp_size record_bytes(void)
{
	return sizeof(struct record) + stp_script.thread_bytes;
}

_Bool stp_thread_storage_create(void)
{
	stp_size table_bytes = THREAD_BUCKETS * sizeof(*records_by_thread);

	if (!stp_script.thread_bytes)
		return 1;
	records_by_thread = stp_platform_allocate(table_bytes + stp_script.thread_bytes);
	record_cutter.first = record_cutter.block =
		stp_block_create(FIRST_RECORDS * record_bytes());
	if (!records_by_thread || !record_cutter.first) {
		stp_report_error("there is no memory for the threads' own variables; "
				 "lower -DMAXSTRINGLEN");
		return 0;
	}
	__builtin_memset(records_by_thread, 0, table_bytes + stp_script.thread_bytes);
	stp_no_thread_values = (char *)records_by_thread + table_bytes;
	stp_supply_expect(record_bytes(), record_bytes(), 0);
	return 1;
}

void stp_thread_storage_destroy(void)
{
	stp_blocks_destroy(record_cutter.first);
	stp_platform_free(records_by_thread);
	record_cutter = (struct stp_cutter){ 0 };
	records_by_thread = STP_NULL;
}

static struct record **bucket_of(stp_u64 thread)
{
	return &records_by_thread[stp_mix(stp_mix(0, thread), 0) % THREAD_BUCKETS];
}

/* The first record in the thread's bucket that `owner` has. `c` pays, unless it is NULL. */
static struct record *find_record(struct stp_context *c, stp_u64 thread, stp_u64 owner)
{
	/* Pairs with add_record(). Adders take turns, so the rest of the chain comes too. */
	struct record *record = __atomic_load_n(bucket_of(thread), __ATOMIC_ACQUIRE);

	for (; record; record = record->next) {
		if (c)
			stp_owe_work(c, STP_COST_OF_NEAR_CACHE_MISS);
		if (__atomic_load_n(&record->owner, __ATOMIC_RELAXED) == owner)
			break;
	}
	return record;
}

char *stp_find_thread_values(struct stp_context *c)
{
	stp_u64 thread = stp_platform_thread();
	struct record *record = find_record(c, thread, thread);

	c->cached |= STP_CACHED_THREAD;
	c->thread_values = record ? (char *)record->values : stp_no_thread_values;
	return c->thread_values;
}

void stp_forget_thread(stp_u64 thread)
{
	struct record *record = find_record(STP_NULL, thread, thread);

	/* Pairs with reuse_record(), so that no late store lands in the next thread's values. */
	if (record)
		__atomic_store_n(&record->owner, NO_OWNER, __ATOMIC_RELEASE);
}

static struct record *reuse_record(struct stp_context *c, stp_u64 thread)
{
	struct record *record;

	while ((record = find_record(c, thread, NO_OWNER))) {
		stp_u64 owner = NO_OWNER;

		/* Pairs with stp_forget_thread(). */
		if (__atomic_compare_exchange_n(&record->owner, &owner, thread, 0, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			break;
	}
	return record;
}

static struct record *add_record(struct stp_context *c, stp_u64 thread)
{
	struct record *record;

	stp_lock_briefly(&is_cutting);
	record = stp_map_cut(c, &record_cutter, record_bytes());
	if (record) {
		*record = (struct record){ *bucket_of(thread), thread };
		/* Pairs with find_record(). */
		__atomic_store_n(bucket_of(thread), record, __ATOMIC_RELEASE);
	}
	stp_unlock_briefly(&is_cutting);
	return record;
}

_Bool stp_claim_thread_values(struct stp_context *c)
{
	stp_u64 thread = stp_platform_thread();
	struct record *record = reuse_record(c, thread) ?: add_record(c, thread);

	if (!record) {
		if (stp_shortage_is_an_error(c, stp_supply_shortage()))
			stp_fail(c, "there is no memory for another thread's own variables; "
				    "raise -DSTP_MAXMEMORY=KB, or lower -DMAXSTRINGLEN");
		return 0;
	}
	stp_owe_work(c, (stp_s64)(stp_script.thread_bytes / sizeof(stp_word)));
	c->thread_values = __builtin_memset(record->values, 0, stp_script.thread_bytes);
	return 1;
}
