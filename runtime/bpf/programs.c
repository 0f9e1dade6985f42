// SPDX-License-Identifier: GPL-2.0
#include "programs.h"

#include "../abi/services.h"
#include "tasks.h"

static stp_u64 page_bytes;

/* On a stacked file system it is another than the one that was opened, and the same in each mount.
 */
static stp_u64 inode_mapped_at(stp_u64 memory, stp_u64 address)
{
	stp_u64 area = stp_area_at(memory, address);

	return STP_WORD_OF(STP_WORD_OF(area, vm_area_struct, vm_file), file, f_inode);
}

stp_u64 stp_program_in(stp_u64 memory)
{
	stp_u64 inode = inode_mapped_at(memory, STP_WORD_OF(memory, mm_struct, start_code));

	return inode ?: STP_WORD_OF(STP_WORD_OF(memory, mm_struct, exe_file), file, f_inode);
}

_Bool stp_is_among_inodes(stp_u64 inode, const stp_u64 *inodes)
{
	while (*inodes && *inodes != inode)
		inodes++;
	return *inodes;
}

_Bool stp_runs_any_of(const stp_u64 *inodes)
{
	return stp_is_among_inodes(stp_program_in(stp_current_memory()), inodes);
}

/* The host calls these four. */

stp_u64 stp_bpf_programs_opened_inode(stp_u32 descriptor)
{
	stp_u64 table = STP_WORD_OF(STP_WORD_OF(bpf_task(), task_struct, files), files_struct, fdt);
	stp_u64 file = stp_kernel_word(STP_WORD_OF(table, fdtable, fd) + descriptor * sizeof(file));

	return STP_WORD_OF(file, file, f_inode);
}

stp_u64 stp_bpf_programs_mapped_inode(stp_u64 own_page, stp_u64 bytes)
{
	page_bytes = bytes;
	return inode_mapped_at(stp_current_memory(), own_page);
}

_Bool stp_bpf_programs_is_mapped(stp_u64 inode)
{
	return STP_WORD_OF(STP_WORD_OF(inode, inode, i_mapping), address_space, i_mmap);
}

/* The process that has a thread with that ID, or 0. */
stp_u32 stp_bpf_programs_process(stp_u32 pid)
{
	return (stp_u32)STP_WORD_OF(stp_task_of_pid(pid), task_struct, tgid);
}

static STP_COLD STP_NOT_INLINE stp_s64 search_for_bias(struct stp_context *c,
						       const struct stp_anchor *anchor)
{
	stp_u64 inode = ((const struct stp_program_value *)(anchor + 1))->mapped_inode, area;
	stp_u32 visited = 0;

	if (!inode) {
		stp_fail(c, "%s has been overwritten; translate the script again", anchor->image);
		return 0;
	}
	area = stp_code_area_of(stp_current_memory(), inode, &visited);
	stp_owe_work(c, visited);
	if (area)
		return STP_WORD_OF(area, vm_area_struct, vm_start) -
		       STP_WORD_OF(area, vm_area_struct, vm_pgoff) * page_bytes -
		       anchor->text_delta;
	stp_fail(c, "%s is not mapped in the current process (%d)", anchor->image,
		 (int)(bpf_pid_and_tid() >> 32));
	return 0;
}

stp_s64 stp_program_bias(struct stp_context *c, const struct stp_anchor *anchor)
{
	const struct stp_site *site = c->site;

	if (site->family == STP_FAMILY_UPROBE && site->uprobe.anchor == anchor)
		return c->state.code.address - site->uprobe.address;
	return search_for_bias(c, anchor);
}
