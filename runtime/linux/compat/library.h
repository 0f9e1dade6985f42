/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers of the kernel's that have moved, been renamed, or come late. */
#ifndef STP_LINUX_COMPAT_LIBRARY_H
#define STP_LINUX_COMPAT_LIBRARY_H

#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/rbtree.h>
#include <linux/string.h>
#if __has_include(<linux/hex.h>)
#include <linux/hex.h>
#endif

#include "kernel_features.h"

#if !STP_HAS_SIZE_MUL
#define size_mul array_size
#endif

#ifndef memset_after
#define memset_after(object, byte, member)                                                         \
	memset((char *)(object) + offsetofend(typeof(*(object)), member), byte,                    \
	       sizeof(*(object)) - offsetofend(typeof(*(object)), member))
#endif

#if !STP_HAS_TRACE_PUTS_WITHOUT_LENGTH
#define __trace_puts(place, text) __trace_puts(place, text, strlen(text))
#endif

#if !STP_HAS_VMA_LOOKUP
#define vma_lookup(mm, address) find_vma_intersection(mm, address, (address) + 1)
#endif

#if !STP_HAS_RB_FIND
static inline struct rb_node *rb_find(const void *key, const struct rb_root *tree,
				      int (*compare)(const void *, const struct rb_node *))
{
	struct rb_node *node = tree->rb_node;
	int order;

	while (node && (order = compare(key, node)))
		node = order < 0 ? node->rb_left : node->rb_right;
	return node;
}

static inline struct rb_node *rb_find_add(struct rb_node *node, struct rb_root *tree,
					  int (*compare)(struct rb_node *, const struct rb_node *))
{
	struct rb_node **link = &tree->rb_node, *parent = NULL;

	while (*link) {
		int order = compare(node, *link);

		parent = *link;
		if (!order)
			return parent;
		link = order < 0 ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(node, parent, link);
	rb_insert_color(node, tree);
	return NULL;
}
#endif

#endif
