/* SPDX-License-Identifier: GPL-2.0 */
/* Files, paths and /proc. */
#ifndef STP_LINUX_COMPAT_FILES_H
#define STP_LINUX_COMPAT_FILES_H

#include <linux/fs.h>
#include <linux/namei.h>
#include <linux/proc_fs.h>

#include "kernel_features.h"

#if !STP_HAS_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#if !STP_HAS_INODE_GET_CTIME
#define inode_get_ctime(inode) ((inode)->i_ctime)
#endif

#if !STP_HAS_PDE_DATA
#define pde_data PDE_DATA
#endif

#if !STP_HAS_FILE_OPEN_ROOT_OF_PATH
#define file_open_root(root, ...) file_open_root((root)->dentry, (root)->mnt, __VA_ARGS__)
#endif

#if !STP_EXPORTS_lookup_noperm_positive_unlocked
#define lookup_noperm_positive_unlocked(wanted, folder)                                            \
	lookup_positive_unlocked((const char *)(wanted)->name, folder, (wanted)->len)
#endif

/* The mapping of a file on an overlay may keep the path that users know apart. */
static inline const struct path *stp_user_path(struct file *file)
{
#if STP_EXPORTS_backing_file_user_path
	return file_user_path(file);
#else
	return &file->f_path;
#endif
}

#endif
