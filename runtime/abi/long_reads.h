/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The handler of a procfs .read.unbounded probe runs in pieces, each of them a hit with a budget of
 * its own. Between two turns of a foreach it may release its locks, rest, and go on in the context
 * of whichever CPU it wakes on. Its frames are its own, and only one such handler runs at a time.
 */
#ifndef STP_ABI_LONG_READS_H
#define STP_ABI_LONG_READS_H

#include "containers.h"

_Bool stp_piece_is_over(const struct stp_context *c);
/* The caller holds no lock. NULL if the read is abandoned, and the handler must return at once. */
struct stp_context *stp_next_piece(struct stp_context *c);

/*
 * An unsorted foreach that survives changes to its array between turns. It visits the elements that
 * were there at the start and still are, so it meets no key twice. An array has room for one.
 */
void stp_walk_start(struct stp_map *map);
void *stp_walk_next(struct stp_context *c, struct stp_cursor *cursor);

#endif
