/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The memory that arrays grow into. A handler cannot allocate, so blocks are kept ready, and the
 * platform replaces those that are taken.
 */
#ifndef STP_CORE_SUPPLY_H
#define STP_CORE_SUPPLY_H

#include "internal.h"

/* The usable bytes follow. */
struct stp_block {
	struct stp_block *next;
	stp_size bytes;
};

enum stp_shortage {
	STP_BUDGET_IS_SPENT,
	STP_SYSTEM_HAS_NO_MEMORY,
	STP_REFILL_IS_LATE,
};

/* Fixes the budget. Comes before the arrays are created. */
void stp_supply_create(void);
/* An array will grow, by pieces of up to these sizes. */
void stp_supply_expect(stp_size least_bytes, stp_size element_bytes, stp_size segment_bytes);
_Bool stp_supply_is_expected(void);
void stp_supply_destroy(void);

stp_size stp_supply_budget(void);
/* With what end and error probes may take beyond the budget, once that reserve is open. */
stp_size stp_supply_most(void);
void stp_supply_open_reserve(void);
/* The caller owns the block. If there is none, stp_supply_shortage() says why. */
struct stp_block *stp_supply_take(struct stp_context *c);
enum stp_shortage stp_supply_shortage(void);
/* Whether the caller is to raise an error. If the refill was only late, the hit is abandoned. */
_Bool stp_shortage_is_an_error(struct stp_context *c, enum stp_shortage shortage);

/* These may sleep. */
struct stp_block *stp_block_create(stp_size bytes);
void stp_blocks_destroy(struct stp_block *first);

#endif
