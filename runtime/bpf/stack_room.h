/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hit's frames are in the heap, but the kernel's helpers take up to about 2 KB of its stack. So
 * none runs in the last 4 KB of one.
 */
#ifndef STP_BPF_STACK_ROOM_H
#define STP_BPF_STACK_ROOM_H

#include "hit.h"

#define STP_STACK_PART_BYTES 4096
#define STP_KNOWN_STACK_PARTS 1024

/* Stacks are aligned or permanent, so a part that was not the last of one never becomes so. */
extern stp_u64 stp_roomy_stack_parts[STP_KNOWN_STACK_PARTS];

/* Counts the hit as skipped if there is none. */
STP_COLD _Bool stp_look_for_stack_room(const struct stp_site *site);

STP_INLINE _Bool stp_has_stack_room(const struct stp_site *site)
{
	stp_u64 part = stp_runner->shared.kernel_stack / STP_STACK_PART_BYTES;

	if (stp_likely(part == stp_runner->last_roomy_part))
		return 1;
	if (stp_unlikely(stp_roomy_stack_parts[part % STP_KNOWN_STACK_PARTS] != part))
		return stp_look_for_stack_room(site);
	stp_runner->last_roomy_part = part;
	return 1;
}

/* stp_hit_begin(), for a hook that may fire deep in the kernel. */
STP_INLINE struct stp_context *stp_hit_begin_with_room(const struct stp_site *site, int probe_type,
						       void *regs)
{
	return stp_has_stack_room(site) ? stp_hit_begin(site, probe_type, regs) : STP_NULL;
}

#endif
