/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a script names, and which processes its sites are for. */
#ifndef STP_BPF_PROGRAMS_H
#define STP_BPF_PROGRAMS_H

#include "../abi/bpf_uprobes.h"
#include "areas.h"
#include "target_set.h"

/* What the host puts after a program's anchor. */
struct stp_program_value {
	stp_u64 mapped_inode; /* 0 while the file holds something else than was translated. */
};

stp_u64 stp_bpf_programs_opened_inode(stp_u32 descriptor);
stp_s64 stp_program_bias(struct stp_context *c, const struct stp_anchor *anchor);

/* The mapped inode of the program that runs in that memory, or 0. */
stp_u64 stp_program_in(stp_u64 memory);
_Bool stp_is_among_inodes(stp_u64 inode, const stp_u64 *inodes);
/* Whether the current process runs one of them. */
STP_COLD _Bool stp_runs_any_of(const stp_u64 *inodes);

STP_INLINE _Bool stp_filter_takes_current(const struct stp_process_filter *filter)
{
	stp_u64 file;

	if (!stp_takes_current_process(filter->pid))
		return 0;
	if (!filter->programs)
		return 1;
	file = STP_WORD_OF(stp_current_memory(), mm_struct, exe_file);
	return STP_WORD_OF(file, file, f_inode) == filter->programs[0] ||
	       stp_runs_any_of(filter->programs);
}

#endif
