// SPDX-License-Identifier: GPL-2.0
#include "supply.h"

#define MEGABYTE ((stp_size)1 << 20)
#define USUAL_BUDGET (256 * MEGABYTE)
/* The usual budget is no more than this part of the free memory. */
#define MEMORY_SHARE 4
/* Of STP_MAXMEMORY, this part is left for what else the runtime needs later. */
#define HEADROOM_SHARE 8
/* End probes may take this part of the budget again, to sum up arrays that have spent it. */
#define RESERVE_SHARE 2
#define SMALLEST_BLOCK (MEGABYTE / 4)
/* Kept ready from the start: what one hit could add, within these bounds. */
#define LEAST_READY (8 * MEGABYTE)
#define MOST_READY_AT_START (16 * MEGABYTE)
/* Then as much again as the arrays have taken, up to this. */
#define MOST_READY (64 * MEGABYTE)

static struct supply {
	stp_size budget, block_bytes, ready_at_start;
	/* A block is pushed only once, so this stack needs no lock and no count against reuse. */
	struct stp_block *ready;
	/* The first counts a block from before it is allocated, and the second from when it is
	 * ready. */
	stp_size promised, allocated, taken;
	enum stp_shortage shortage;
	_Bool reserve_is_open;
} supply;

struct stp_block *stp_block_create(stp_size bytes)
{
	struct stp_block *block = stp_platform_allocate(sizeof(*block) + bytes);

	if (block)
		*block = (struct stp_block){ STP_NULL, bytes };
	return block;
}

void stp_blocks_destroy(struct stp_block *first)
{
	while (first) {
		struct stp_block *next = first->next;

		stp_platform_free(first);
		first = next;
	}
}

void stp_supply_create(void)
{
	stp_size limit = (stp_size)stp_script.limits.memory_bytes;
	stp_size share = stp_platform_free_memory() / MEMORY_SHARE;

	supply = (struct supply){ .budget = limit ? limit : STP_SMALLER(USUAL_BUDGET, share),
				  .shortage = STP_REFILL_IS_LATE };
}

void stp_supply_expect(stp_size least_bytes, stp_size element_bytes, stp_size segment_bytes)
{
	/* Every piece must fit, without leaving much of a block unused. */
	stp_size block_bytes =
		STP_LARGER(4 * STP_LARGER(element_bytes, segment_bytes), SMALLEST_BLOCK);
	stp_size actions = STP_SMALLER((stp_size)stp_script.limits.actions, MOST_READY_AT_START);
	stp_size for_one_hit = STP_SMALLER(actions * element_bytes, MOST_READY_AT_START);

	/* A turn of a loop that adds an element takes two actions. */
	if (stp_script.has_bursts) {
		stp_size turns = STP_SMALLER((stp_size)stp_script.limits.actions / 2,
					     supply.budget / least_bytes);

		for_one_hit = STP_LARGER(for_one_hit, turns * least_bytes);
	}
	supply.block_bytes = STP_LARGER(supply.block_bytes, block_bytes);
	supply.ready_at_start = STP_LARGER(supply.ready_at_start, for_one_hit);
	supply.ready_at_start = STP_LARGER(supply.ready_at_start, LEAST_READY);
}

_Bool stp_supply_is_expected(void)
{
	return supply.block_bytes != 0;
}

void stp_supply_destroy(void)
{
	stp_blocks_destroy(supply.ready);
	supply = (struct supply){ 0 };
}

stp_size stp_supply_budget(void)
{
	return supply.budget;
}

stp_size stp_supply_most(void)
{
	return supply.budget + supply.budget / RESERVE_SHARE;
}

void stp_supply_open_reserve(void)
{
	__atomic_store_n(&supply.reserve_is_open, 1, __ATOMIC_RELAXED);
}

/* Several CPUs may be refilling. False if the block is over the budget. */
static _Bool promise_block(void)
{
	stp_size headroom = (stp_size)stp_script.limits.memory_bytes / HEADROOM_SHARE;
	stp_size total = __atomic_add_fetch(&supply.promised, supply.block_bytes, __ATOMIC_RELAXED);

	if (__atomic_load_n(&supply.reserve_is_open, __ATOMIC_RELAXED))
		return total <= stp_supply_most() && stp_memory_left() >= supply.block_bytes;
	return total <= supply.budget && stp_memory_left() >= supply.block_bytes + headroom;
}

static _Bool add_block(void)
{
	_Bool is_allowed = promise_block();
	struct stp_block *block = is_allowed ? stp_block_create(supply.block_bytes) : STP_NULL;
	enum stp_shortage shortage = is_allowed ? STP_SYSTEM_HAS_NO_MEMORY : STP_BUDGET_IS_SPENT;

	__atomic_store_n(&supply.shortage, block ? STP_REFILL_IS_LATE : shortage, __ATOMIC_RELAXED);
	if (!block) {
		__atomic_fetch_sub(&supply.promised, supply.block_bytes, __ATOMIC_RELAXED);
		return 0;
	}
	block->next = __atomic_load_n(&supply.ready, __ATOMIC_RELAXED);
	/* Pairs with pop(). Every change is an exchange, so this reaches past later ones. */
	while (!__atomic_compare_exchange_n(&supply.ready, &block->next, block, 0, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		continue;
	__atomic_fetch_add(&supply.allocated, supply.block_bytes, __ATOMIC_RELAXED);
	return 1;
}

static _Bool is_low(void)
{
	stp_size taken = __atomic_load_n(&supply.taken, __ATOMIC_RELAXED);
	stp_size wanted = STP_LARGER(STP_SMALLER(supply.ready_at_start + taken, MOST_READY),
				     supply.ready_at_start);

	return __atomic_load_n(&supply.allocated, __ATOMIC_RELAXED) < taken + wanted;
}

void stp_supply_refill(void)
{
	while (supply.block_bytes && is_low() &&
	       __atomic_load_n(&stp_session.phase, __ATOMIC_RELAXED) != STP_PHASE_STOPPING &&
	       add_block())
		continue;
}

/* Pairs with add_block(), also after a failed exchange, which gives another block to read. */
static struct stp_block *pop(void)
{
	struct stp_block *block = __atomic_load_n(&supply.ready, __ATOMIC_ACQUIRE);

	while (block &&
	       !__atomic_compare_exchange_n(&supply.ready, &block,
					    __atomic_load_n(&block->next, __ATOMIC_RELAXED), 0,
					    __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
		continue;
	return block;
}

static void add_block_if_none(void)
{
	if (!__atomic_load_n(&supply.ready, __ATOMIC_RELAXED))
		add_block();
}

struct stp_block *stp_supply_take(struct stp_context *c)
{
	struct stp_block *block;

	if (!stp_platform_pause(c, add_block_if_none))
		stp_platform_request_refill();
	block = pop();
	if (block) {
		__atomic_store_n(&block->next, STP_NULL, __ATOMIC_RELAXED);
		__atomic_fetch_add(&supply.taken, supply.block_bytes, __ATOMIC_RELAXED);
	}
	return block;
}

enum stp_shortage stp_supply_shortage(void)
{
	return __atomic_load_n(&supply.shortage, __ATOMIC_RELAXED);
}

_Bool stp_shortage_is_an_error(struct stp_context *c, enum stp_shortage shortage)
{
	if (shortage != STP_REFILL_IS_LATE) {
		c->cached |= STP_CACHED_MEMORY_IS_SPENT;
		return 1;
	}
	__atomic_fetch_add(&stp_session.hits_without_memory, 1, __ATOMIC_RELAXED);
	c->last_error = stp_aborted;
	return 0;
}
