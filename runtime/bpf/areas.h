/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The areas of the current process's memory, as addresses in the kernel. No lock is held, so one
 * that another thread is changing may be missed.
 */
#ifndef STP_BPF_AREAS_H
#define STP_BPF_AREAS_H

#include "kernel.h"

/* A member of a kernel's structure that is a word long. 0 if it cannot be read. */
#define STP_WORD_OF(object, structure, member)                                                     \
	stp_kernel_word((object) + STP_OFFSET(structure, member))

static inline stp_u64 stp_kernel_word(stp_u64 address)
{
	stp_u64 word;

	bpf_read_kernel(&word, sizeof(word), address);
	return word;
}

static inline stp_u64 stp_current_memory(void)
{
	return STP_WORD_OF(bpf_task(), task_struct, mm);
}

/* These give 0 if there is none. */
stp_u64 stp_area_at(stp_u64 memory, stp_u64 address);
/* The first that is executable and maps the file. It adds to `visited` for each area it sees. */
stp_u64 stp_code_area_of(stp_u64 memory, stp_u64 inode, stp_u32 *visited);

#endif
