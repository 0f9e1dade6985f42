/* SPDX-License-Identifier: GPL-2.0 */
/* Tells one file from another, and from what it used to hold, with no reference to either. */
#ifndef STP_LINUX_FINGERPRINT_H
#define STP_LINUX_FINGERPRINT_H

#include <linux/hash.h>

#include "../compat/files.h"

/* Mappings and uprobes go by the file that lies under any overlay. */
static inline struct inode *stp_real_inode(const struct file *file)
{
	return d_real_inode(file->f_path.dentry);
}

static inline u64 stp_mix(u64 sum, u64 word)
{
	sum = (sum ^ word) * GOLDEN_RATIO_64;
	return sum ^ sum >> 32;
}

static inline u64 stp_mix_time(u64 sum, struct timespec64 time)
{
	return stp_mix(sum, time.tv_sec * NSEC_PER_SEC + time.tv_nsec);
}

/* Outlasts the file's renaming and deletion, and may outlast a `cp -p`. Its top bit is set. */
static inline u64 stp_loose_fingerprint(const struct inode *inode)
{
	u64 sum = stp_mix(0, (u64)inode->i_sb->s_dev << 32 | inode->i_generation);

	sum = stp_mix(stp_mix(sum, inode->i_ino), i_size_read(inode));
	return stp_mix_time(sum, inode_get_mtime(inode)) | BIT_ULL(63);
}

/* Changes with whatever is done to the file. */
static inline u64 stp_fingerprint(const struct inode *inode)
{
	return stp_mix_time(stp_loose_fingerprint(inode), inode_get_ctime(inode));
}

/* It is deleted and no process maps it, so a reference only keeps its space. */
static inline bool stp_is_abandoned(struct dentry *dentry)
{
	/* NFS renames a file that is deleted while in use. */
	bool is_deleted = !d_inode(dentry)->i_nlink || dentry->d_flags & DCACHE_NFSFS_RENAMED;

	return is_deleted && !mapping_mapped(d_real_inode(dentry)->i_mapping);
}

#endif
