/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Interned stacks. A stack is its innermost frame, which points to the stack of its callers, so
 * equal stacks are one node and others share what they have in common. Nodes last as long as the
 * script, and are found with no lock.
 */
#ifndef STP_CORE_STACK_STORE_H
#define STP_CORE_STACK_STORE_H

#include "../abi/context.h"

/* What stands in a node's `file` if that is no file's key. */
enum stp_frame_kind {
	STP_FRAME_UNKNOWN = 16,
	STP_FRAME_CUT,
	STP_FRAME_KERNEL,  /* The offset is an address inside the instruction. */
	STP_FRAME_WORD,	   /* It is a word of backtrace()'s text. */
	STP_FRAME_LETTERS, /* The offset is eight bytes of a text, whose rest is the "caller". */
	/* The offset points to the first node of its texts. The line is in the upper half of this.
	 */
	STP_FRAME_SOURCE,
};

#define STP_SOURCE_KIND(line) (STP_FRAME_SOURCE | (stp_u64)((line)&0x7fffffff) << 32)
#define STP_IS_SOURCE_KIND(file) ((stp_u32)(file) == STP_FRAME_SOURCE && !((file) >> 63))

struct stp_stack_node {
	const struct stp_stack_node *caller; /* NULL in the outermost frame. */
	stp_u64 file, offset;
	stp_u64 id; /* Not 0. */
	const struct stp_stack_node *chain;
};

_Bool stp_stack_store_create(void);
void stp_stack_store_destroy(void);

/*
 * NULL if there is no memory, which stp_supply_shortage() explains. Words may take only a few
 * megabytes, and after one has been refused no other is added.
 */
const struct stp_stack_node *stp_intern_frame(struct stp_context *c,
					      const struct stp_stack_node *caller, stp_u64 file,
					      stp_u64 offset);
/* The same, and ends the hit if there is no memory. */
const struct stp_stack_node *stp_push_frame(struct stp_context *c,
					    const struct stp_stack_node *caller, stp_u64 file,
					    stp_u64 offset);
/* NULL if there is none. */
const struct stp_stack_node *stp_find_stack(struct stp_context *c, stp_u64 id);

#endif
