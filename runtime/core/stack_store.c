// SPDX-License-Identifier: GPL-2.0
#include "stack_store.h"

#include "map.h"
#include "supply.h"

#define BUCKET_COUNT (1U << 15)
#define FIRST_NODES 1024
#define MOST_WORDS (1U << 18)

static const struct stp_stack_node **buckets;
static struct stp_cutter cutter;
static stp_u8 is_being_added_to;
static stp_size words_left;

_Bool stp_stack_store_create(void)
{
	const stp_size node_bytes = sizeof(struct stp_stack_node);

	if (!stp_script.keeps_stacks)
		return 1;
	buckets = stp_platform_allocate(BUCKET_COUNT * sizeof(*buckets));
	cutter.first = cutter.block = stp_block_create(FIRST_NODES * node_bytes);
	if (!buckets || !cutter.first) {
		stp_report_error("there is no memory for the script's stacks");
		return 0;
	}
	__builtin_memset(buckets, 0, BUCKET_COUNT * sizeof(*buckets));
	words_left = MOST_WORDS;
	stp_supply_expect(node_bytes, node_bytes, 0);
	return 1;
}

void stp_stack_store_destroy(void)
{
	stp_blocks_destroy(cutter.first);
	stp_platform_free(buckets);
	cutter = (struct stp_cutter){ 0 };
	buckets = STP_NULL;
}

/* Pairs with add(). Adders take turns, so the rest of the chain comes with its first node. */
static const struct stp_stack_node *first_in(stp_size bucket)
{
	return __atomic_load_n(&buckets[bucket], __ATOMIC_ACQUIRE);
}

static const struct stp_stack_node *search(struct stp_context *c, stp_size bucket,
					   const struct stp_stack_node *wanted)
{
	const struct stp_stack_node *node = first_in(bucket);

	for (; node; node = node->chain) {
		stp_owe_work(c, STP_COST_OF_FAR_CACHE_MISS);
		if (node->offset == wanted->offset && node->caller == wanted->caller &&
		    node->file == wanted->file)
			break;
	}
	return node;
}

/* A node's ID says which bucket it is in, and how many were there before it. */
static const struct stp_stack_node *add(struct stp_context *c, stp_size bucket,
					const struct stp_stack_node *wanted)
{
	_Bool is_word = wanted->file == STP_FRAME_WORD;
	struct stp_stack_node *node =
		is_word && !words_left ? STP_NULL : stp_map_cut(c, &cutter, sizeof(*node));

	if (is_word)
		words_left = node ? words_left - 1 : 0;
	if (!node)
		return STP_NULL;
	*node = *wanted;
	node->chain = buckets[bucket];
	node->id = (node->chain ? node->chain->id : bucket) + BUCKET_COUNT;
	__atomic_store_n(&buckets[bucket], node, __ATOMIC_RELEASE); /* Pairs with first_in(). */
	return node;
}

const struct stp_stack_node *stp_intern_frame(struct stp_context *c,
					      const struct stp_stack_node *caller, stp_u64 file,
					      stp_u64 offset)
{
	const struct stp_stack_node wanted = { caller, file, offset };
	stp_size bucket = stp_mix(stp_mix((stp_size)caller, offset), file) % BUCKET_COUNT;
	const struct stp_stack_node *node = search(c, bucket, &wanted);

	if (stp_likely(node))
		return node;
	stp_lock_briefly(&is_being_added_to);
	node = search(c, bucket, &wanted) ?: add(c, bucket, &wanted);
	stp_unlock_briefly(&is_being_added_to);
	return node;
}

const struct stp_stack_node *stp_push_frame(struct stp_context *c,
					    const struct stp_stack_node *caller, stp_u64 file,
					    stp_u64 offset)
{
	const struct stp_stack_node *node = stp_intern_frame(c, caller, file, offset);

	if (!node && stp_shortage_is_an_error(c, stp_supply_shortage()))
		stp_fail(c, "there is no memory for another stack; "
			    "raise -DSTP_MAXMEMORY=KB, or lower -DMAXBACKTRACE");
	return node;
}

const struct stp_stack_node *stp_find_stack(struct stp_context *c, stp_u64 id)
{
	const struct stp_stack_node *node = first_in(id % BUCKET_COUNT);

	for (; node && node->id != id; node = node->chain)
		stp_owe_work(c, STP_COST_OF_FAR_CACHE_MISS);
	return node;
}
