// SPDX-License-Identifier: GPL-2.0
/* The kernel keeps a process's areas in a maple tree, whose leaves also have the gaps. */
#include "areas.h"

#define MOST_SLOTS 16
#define SLOTS_WITH_GAPS 10
#define NODE_MASK 255ULL
#define TYPE_SHIFT 3
#define TYPE_MASK 15
#define DEEPEST_TREE 31
#define LAST_ADDRESS (~0ULL)
#define AREA_IS_EXECUTABLE 4

/* After the pointer to its parent a node has the last address of each slot but one, then slots. */
struct node {
	stp_u64 words[2 * MOST_SLOTS - 1];
	stp_u64 last;
	unsigned int slot_count;
};

static stp_u64 last_in_slot(const struct node *node, unsigned int slot)
{
	_Bool is_final = slot == node->slot_count - 1 || (slot && !node->words[slot]);

	return is_final ? node->last : node->words[slot];
}

static stp_u64 entry_in_slot(const struct node *node, unsigned int slot)
{
	return node->words[node->slot_count - 1 + slot];
}

/* Gives the slot of `leaf` that has the address, or -1. */
static int descend(stp_u64 memory, stp_u64 address, struct node *leaf)
{
	stp_u64 entry = STP_WORD_OF(memory + STP_OFFSET(mm_struct, mm_mt), maple_tree, ma_root);

	leaf->last = LAST_ADDRESS;
	for (int depth = 0; depth < DEEPEST_TREE; depth++) {
		stp_s64 type = entry >> TYPE_SHIFT & TYPE_MASK;
		unsigned int slot;

		if (bpf_read_kernel(leaf->words, sizeof(leaf->words),
				    (entry & ~NODE_MASK) + sizeof(entry)))
			break;
		leaf->slot_count =
			type == STP_ENUMERATOR(maple_arange_64) ? SLOTS_WITH_GAPS : MOST_SLOTS;
		slot = leaf->slot_count - 1;
		/* The first that reaches the address, or is unused. A loop would cost far more. */
#pragma unroll
		for (int i = MOST_SLOTS - 2; i >= 0; i--) {
			if ((i < SLOTS_WITH_GAPS - 1 || leaf->slot_count == MOST_SLOTS) &&
			    (leaf->words[i] >= address || (i && !leaf->words[i])))
				slot = i;
		}
		if (type == STP_ENUMERATOR(maple_leaf_64))
			return (int)slot;
		entry = entry_in_slot(leaf, slot);
		leaf->last = last_in_slot(leaf, slot);
	}
	return -1;
}

stp_u64 stp_area_at(stp_u64 memory, stp_u64 address)
{
	struct node leaf;
	int slot = descend(memory, address, &leaf);
	stp_u64 area = slot < 0 ? 0 : entry_in_slot(&leaf, slot);

	return area && STP_WORD_OF(area, vm_area_struct, vm_mm) == memory ? area : 0;
}

static _Bool is_code_of(stp_u64 area, stp_u64 memory, stp_u64 inode)
{
	return STP_WORD_OF(area, vm_area_struct, vm_flags) & AREA_IS_EXECUTABLE &&
	       STP_WORD_OF(STP_WORD_OF(area, vm_area_struct, vm_file), file, f_inode) == inode &&
	       STP_WORD_OF(area, vm_area_struct, vm_mm) == memory;
}

stp_u64 stp_code_area_of(stp_u64 memory, stp_u64 inode, stp_u32 *visited)
{
	struct node leaf;

	for (stp_u64 address = 0;; address = leaf.last + 1) {
		int slot = descend(memory, address, &leaf);

		if (slot < 0)
			return 0;
		do {
			stp_u64 area = entry_in_slot(&leaf, slot);

			++*visited;
			if (area && is_code_of(area, memory, inode))
				return area;
		} while (last_in_slot(&leaf, slot++) < leaf.last);
		if (leaf.last == LAST_ADDRESS || leaf.last < address)
			return 0;
	}
}
