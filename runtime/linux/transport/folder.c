// SPDX-License-Identifier: GPL-2.0
/* The module's folder in /proc/systemtap, whose parent all scripts share. */
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/proc_fs.h>

#include "../compat/files.h"
#include "transport.h"

#define PARENT "systemtap"

struct proc_dir_entry *stp_folder;

static struct dentry *look_up(struct dentry *folder, const char *name)
{
	struct qstr wanted = QSTR_INIT((const u8 *)name, strlen(name));

	return lookup_noperm_positive_unlocked(&wanted, folder);
}

/* proc_mkdir() warns of a duplicate and of a missing parent, so both are ruled out first. */
static int make_way(struct dentry *proc)
{
	struct dentry *parent = look_up(proc, PARENT), *own;

	/* It is never removed: no module can know that it is the last. */
	if (parent == ERR_PTR(-ENOENT))
		return proc_mkdir(PARENT, NULL) ? 0 : -ENOMEM;
	if (IS_ERR(parent))
		return PTR_ERR(parent);
	own = look_up(parent, THIS_MODULE->name);
	dput(parent);
	if (IS_ERR(own))
		return own == ERR_PTR(-ENOENT) ? 0 : PTR_ERR(own);
	dput(own);
	return -EEXIST;
}

int stp_folder_create(void)
{
	char path[sizeof(PARENT "/") + MODULE_NAME_LEN];
	struct file_system_type *type = get_fs_type("proc");
	struct vfsmount *proc;
	int error;

	/* A mount of our own, since the caller's /proc may be missing or covered. */
	proc = type ? vfs_kern_mount(type, SB_KERNMOUNT, "proc", NULL) : ERR_PTR(-ENODEV);
	if (IS_ERR(proc))
		return PTR_ERR(proc);
	snprintf(path, sizeof(path), PARENT "/%s", THIS_MODULE->name);

	/* Scripts share no symbol, so they borrow one of the few global locks that are exported. */
	kernel_param_lock(NULL);
	error = make_way(proc->mnt_root);
	if (!error) {
		stp_folder = proc_mkdir(path, NULL);
		error = stp_folder ? 0 : -ENOMEM;
	}
	kernel_param_unlock(NULL);
	mntput(proc);
	return error;
}

void stp_folder_remove(void)
{
	proc_remove(stp_folder);
}

int stp_claim_file(unsigned long *is_open)
{
	/* A reference does not save a module whose init then fails. */
	if (READ_ONCE(THIS_MODULE->state) != MODULE_STATE_LIVE || !try_module_get(THIS_MODULE))
		return -ENOENT;
	if (!test_and_set_bit_lock(0, is_open))
		return 0;
	module_put(THIS_MODULE);
	return -EBUSY;
}

/* Unloading removes the file, and that waits for this call to return. */
void stp_release_file(unsigned long *is_open)
{
	/* Pairs with stp_claim_file(), and with overwrite_oldest() in trace.c. */
	clear_bit_unlock(0, is_open);
	module_put(THIS_MODULE);
}
