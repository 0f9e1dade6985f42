/* SPDX-License-Identifier: GPL-2.0 */
/* Whose namespaces the ns_ functions give their results in, under --runtime=bpf. */
#ifndef STP_ABI_BPF_VIEWER_H
#define STP_ABI_BPF_VIEWER_H

#include "types.h"

/* A user namespace's uid_map or gid_map. */
struct stp_id_map {
	stp_u64 ranges; /* In the heap: `count` of struct stp_id_range. */
	stp_u32 count;
	stp_u32 unmapped; /* What any other ID becomes. */
};

struct stp_id_range {
	stp_u32 inside, outside, count;
};

struct stp_viewer {
	struct stp_id_map users, groups;
	stp_u32 pid_namespace; /* Its inode's number. */
	stp_u32 owner;	       /* Who runs the script. */
};

#endif
