/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row for each of some threads, with no lock. Most look-ups are for threads that have none, so
 * each place counts the rows that hash to it, and those end at once.
 */
#ifndef STP_BPF_THREAD_TABLE_H
#define STP_BPF_THREAD_TABLE_H

#include "../core/platform.h"
#include "hit.h"

/* How far from its hash a thread's row may be. */
#define STP_ROW_SEARCH_LENGTH 64

/* The user's own data follows. */
struct stp_thread_row {
	stp_u64 owner;
	stp_u64 hashed_here;
};

struct stp_thread_table {
	char *rows;
	stp_u64 row_bytes, mask;
};

/* `count` is a power of two. */
static inline _Bool stp_create_thread_table(struct stp_thread_table *table, stp_u64 count,
					    stp_u64 row_bytes)
{
	table->rows = stp_platform_allocate((count + STP_ROW_SEARCH_LENGTH) * row_bytes);
	table->row_bytes = row_bytes;
	table->mask = count - 1;
	return table->rows;
}

STP_INLINE struct stp_thread_row *stp_home_row(const struct stp_thread_table *table, stp_u64 task)
{
	stp_u64 hash = task * 0x61c8864680b583ebULL >> 40;

	return (void *)(table->rows + (hash & table->mask) * table->row_bytes);
}

STP_INLINE void *stp_find_row(const struct stp_thread_table *table, stp_u64 task)
{
	struct stp_thread_row *row = stp_home_row(table, task);

	if (!__atomic_load_n(&row->hashed_here, __ATOMIC_RELAXED))
		return STP_NULL;
	for (int i = 1; __atomic_load_n(&row->owner, __ATOMIC_RELAXED) != task; i++) {
		if (i == STP_ROW_SEARCH_LENGTH)
			return STP_NULL;
		row = (void *)((char *)row + table->row_bytes);
	}
	return row;
}

/* For a thread that has none. NULL if there is no room. */
STP_INLINE void *stp_claim_row(const struct stp_thread_table *table, stp_u64 task)
{
	struct stp_thread_row *home = stp_home_row(table, task), *row = home;

	/* Pairs with stp_release_row(). */
	for (int i = 1; !__sync_bool_compare_and_swap(&row->owner, 0, task); i++) {
		if (i == STP_ROW_SEARCH_LENGTH)
			return STP_NULL;
		row = (void *)((char *)row + table->row_bytes);
	}
	__atomic_fetch_add(&home->hashed_here, 1, __ATOMIC_RELAXED);
	return row;
}

STP_INLINE void stp_release_row(const struct stp_thread_table *table, struct stp_thread_row *row)
{
	__atomic_fetch_add(&stp_home_row(table, row->owner)->hashed_here, -1, __ATOMIC_RELAXED);
	/* Pairs with stp_claim_row(), so that no late store lands in the next thread's data. */
	__atomic_store_n(&row->owner, 0, __ATOMIC_RELEASE);
}

#endif
