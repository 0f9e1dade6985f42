/* SPDX-License-Identifier: GPL-2.0 */
/* The tables that the host lays out in the heap for uprobes. A hit's cookie is its instruction. */
#ifndef STP_ABI_BPF_UPROBES_H
#define STP_ABI_BPF_UPROBES_H

#include "sites.h"

#ifdef STP_BPF_TARGET
#define STP_HEAP_POINTER(type) type *
#else
#define STP_HEAP_POINTER(type) stp_u64
#endif

/* With neither member set it takes the target set or, if there is none, all. */
struct stp_process_filter {
	STP_HEAP_POINTER(const stp_u64) programs; /* Mapped inodes, and then a 0. */
	stp_s32 pid;
};

struct stp_uprobe_state {
	STP_HEAP_POINTER(const struct stp_site) site;
	struct stp_process_filter filter;
	/* Odd while the site's entry and all its waypoints are armed. It never repeats. */
	stp_u32 arming;
	/* How often the kernel raises its semaphore in every process, for this script. */
	stp_u32 raises;
};

/* A site, at its own instruction or at one of its waypoints. */
struct stp_uprobe_member {
	STP_HEAP_POINTER(const struct stp_uprobe_state) state;
	STP_HEAP_POINTER(const struct stp_waypoint) waypoint;
};

struct stp_uprobe_instruction {
	STP_HEAP_POINTER(const struct stp_uprobe_member) first;
	STP_HEAP_POINTER(const struct stp_uprobe_member) end;
	stp_u8 is_followed_entry, is_in_goroutine;
};

struct stp_uprobe_tables {
	/* A state for each of the script's sites, of any family, and room for the rest. */
	STP_HEAP_POINTER(struct stp_uprobe_state) states;
	STP_HEAP_POINTER(struct stp_uprobe_member) members;
	STP_HEAP_POINTER(struct stp_uprobe_instruction) instructions;
	stp_u64 returns_elsewhere, semaphores_not_raised;
};

#endif
