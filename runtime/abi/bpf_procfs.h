/* SPDX-License-Identifier: GPL-2.0 */
/* A run of a procfs probe under --runtime=bpf, where the host stands in for the file. */
#ifndef STP_ABI_BPF_PROCFS_H
#define STP_ABI_BPF_PROCFS_H

#include "types.h"

/* $value, before and after. */
struct stp_bpf_file {
	stp_u64 text;
	stp_u32 length, capacity;
};

/* What the program gives back. STP_BPF_TRY_AGAIN is 1. */
enum stp_bpf_file_result {
	STP_BPF_FILE_DONE = 0,
	STP_BPF_FILE_ENDING = 2,
	STP_BPF_FILE_SKIPPED,
	STP_BPF_FILE_FAILED,
	STP_BPF_FILE_FULL,
};

#endif
