// SPDX-License-Identifier: GPL-2.0
/* Knows files by their keys, and tells the host where to find those that it has not seen. */
#include "mappings.h"

#define MOST_PATH_STEPS 64

struct stp_bpf_images *stp_bpf_host_images;

static stp_u64 key_of(stp_u64 file)
{
	const stp_u64 inode = STP_WORD_OF(file, file, f_inode);
	stp_s64 seconds = STP_OFFSET(inode, i_mtime_sec);
	stp_s64 nanoseconds = STP_OFFSET(inode, i_mtime_nsec);

	/* Before Linux 6.11 it is a timespec64, which has had two names. */
	if (seconds < 0) {
		seconds = STP_OFFSET(inode, i_mtime) >= 0 ? STP_OFFSET(inode, i_mtime)
							  : STP_OFFSET(inode, __i_mtime);
		nanoseconds = seconds + sizeof(stp_u64);
	}
	return stp_bpf_key_of_file(STP_WORD_OF(inode, inode, i_ino),
				   STP_WORD_OF(inode, inode, i_size),
				   stp_peek(inode + seconds, sizeof(stp_u64)),
				   stp_peek(inode + nanoseconds, sizeof(stp_u32)));
}

/* As the process would name it, since that may have gone by the time that the host looks. */
static void write_path(struct stp_bpf_image *image, stp_u64 file)
{
	const stp_u64 path = file + STP_OFFSET(file, f_path);
	const stp_u64 root = STP_WORD_OF(bpf_task(), task_struct, fs) + STP_OFFSET(fs_struct, root);
	const stp_u64 root_entry = STP_WORD_OF(root, path, dentry);
	stp_u64 entry = STP_WORD_OF(path, path, dentry);
	stp_u64 mount = STP_WORD_OF(path, path, mnt) - STP_OFFSET(mount, mnt);
	stp_u32 start = STP_BPF_PATH_BYTES - 1;

	for (int step = 0; step < MOST_PATH_STEPS && entry != root_entry; step++) {
		const stp_u64 name = entry + STP_OFFSET(dentry, d_name);
		const stp_u64 length = stp_peek(name + STP_OFFSET(qstr, len), sizeof(stp_u32));
		const stp_u64 parent = STP_WORD_OF(entry, dentry, d_parent);

		if (entry == STP_WORD_OF(mount + STP_OFFSET(mount, mnt), vfsmount, mnt_root)) {
			if (mount == STP_WORD_OF(mount, mount, mnt_parent))
				break;
			entry = STP_WORD_OF(mount, mount, mnt_mountpoint);
			mount = STP_WORD_OF(mount, mount, mnt_parent);
			continue;
		}
		if (length >= start) {
			start += image->path[start] == '/';
			break;
		}
		start -= length;
		bpf_read_kernel(&image->path[start], length, STP_WORD_OF(name, qstr, name));
		image->path[--start] = '/';
		if (parent == entry)
			break;
		entry = parent;
	}
	image->path_start = (stp_u8)start;
}

/* `file` is 0 for generated code. */
static STP_COLD void ask_for(struct stp_bpf_image *image, stp_u64 file, stp_u64 start, stp_u64 end)
{
	stp_u32 state = STP_BPF_IMAGE_UNASKED;

	if (!__atomic_compare_exchange_n(&image->state, &state, STP_BPF_IMAGE_DESCRIBED, false,
					 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return;
	image->process = (stp_s32)(bpf_pid_and_tid() >> 32);
	image->start = start;
	image->end = end;
	image->is_generated = !file;
	image->inode = STP_WORD_OF(STP_WORD_OF(file, file, f_inode), inode, i_ino);
	if (file)
		write_path(image, file);
	/* Pairs with the host's exchange: it sees the image, or the flag is raised again. */
	__atomic_exchange_n(&image->state, STP_BPF_IMAGE_WANTED, __ATOMIC_SEQ_CST);
	__atomic_store_n(&stp_bpf_host_images->are_wanted, 1, __ATOMIC_RELAXED);
}

static struct stp_bpf_image *meet(stp_u64 key, stp_u64 file, stp_u64 start, stp_u64 end)
{
	struct stp_bpf_image *image = stp_bpf_claim_image(stp_bpf_host_images, key);

	if (image && __atomic_load_n(&image->state, __ATOMIC_RELAXED) == STP_BPF_IMAGE_UNASKED)
		ask_for(image, file, start, end);
	return image;
}

struct stp_bpf_image *stp_image_of_file(stp_u64 file, stp_u64 start, stp_u64 end)
{
	return meet(key_of(file), file, start, end);
}

struct stp_bpf_image *stp_generated_image(stp_u64 window_start)
{
	const stp_u64 task = bpf_task(), leader = STP_WORD_OF(task, task_struct, group_leader);
	stp_u64 key = stp_bpf_stir(bpf_pid_and_tid() >> 32, window_start);

	key = stp_bpf_stir(key, STP_WORD_OF(leader, task_struct, start_time));
	key = stp_bpf_stir(key, STP_WORD_OF(task, task_struct, self_exec_id));
	return meet(key | STP_KEY_BIT, 0, window_start, 0);
}

const char *stp_path_of_key(struct stp_context *c, stp_u64 key)
{
	const struct stp_bpf_image *image =
		stp_bpf_host_images ? stp_bpf_claim_image(stp_bpf_host_images, key) : STP_NULL;

	stp_owe_work(c, STP_COST_OF_SYMBOL);
	return image && stp_tables_of(image) ? stp_image_text(stp_tables_of(image), 0) : "";
}
