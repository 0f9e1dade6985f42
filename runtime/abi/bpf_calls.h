/* SPDX-License-Identifier: GPL-2.0 */
/* What the host lays out in the heap for probes of the kernel's functions and perf events. */
#ifndef STP_ABI_BPF_CALLS_H
#define STP_ABI_BPF_CALLS_H

#include "types.h"

/* One site's calls that have not returned. A slot is a key, or 0, and then the @entry values. */
struct stp_pending_calls {
	stp_u64 slots, slot_count, slot_bytes;
	/* A call lies within this many slots of its key's own. The table has that many more. */
	stp_u64 reach;
	/* Calls whose place on a stack was taken by a later one, so that their return was missed.
	 */
	stp_u64 abandoned;
	stp_u64 pending, most_pending;
};

/* An attachment's cookie leads to a list of these: all that is done at one address, in order. */
struct stp_function_step {
	stp_u64 site, handler, address;
	stp_u64 calls; /* The site's struct stp_pending_calls, or 0. */
	stp_u64 next;
};

/* What a perf event's cookie leads to. */
struct stp_perf_source {
	stp_u64 site;
	stp_u64 program; /* The inode of the program that it is for, in the kernel's memory, or 0.
			  */
};

#endif
