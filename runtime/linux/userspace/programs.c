// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "../owner.h"
#include "programs.h"
#include "threads.h"

#define LONGEST_BUILD_ID 64

/* Open until unload, because neither a uprobe nor a filter holds its inode. */
struct program {
	struct list_head link;
	const char *path;
	struct file *file;
	struct inode *inode;
};

static LIST_HEAD(programs);
/* In the order of stp_script.anchors. */
static struct inode **anchor_inodes;

/* A target in another mount namespace has its own idea of a path. */
static struct file *open_under_target_root(const char *path)
{
	struct task_struct *task;
	struct path root = {};
	struct file *file;

	rcu_read_lock();
	task = pid_task(find_pid_ns(stp_session.target, &init_pid_ns), PIDTYPE_PID);
	if (task) {
		task_lock(task);
		if (task->fs)
			get_fs_root(task->fs, &root);
		task_unlock(task);
	}
	rcu_read_unlock();
	if (!root.dentry)
		return ERR_PTR(-ENOENT);
	file = file_open_root(&root, path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, 0);
	path_put(&root);
	return file;
}

static bool has_build_id(struct file *file, const struct stp_anchor *anchor)
{
	u8 expected[LONGEST_BUILD_ID], found[LONGEST_BUILD_ID];
	ssize_t length;
	loff_t offset;

	if (!anchor || stp_script.skip_build_id_check || !anchor->build_id || !anchor->build_id[0])
		return true;
	length = strlen(anchor->build_id) / 2;
	offset = anchor->build_id_offset;
	return length <= LONGEST_BUILD_ID && !hex2bin(expected, anchor->build_id, length) &&
	       kernel_read(file, found, length, &offset) == length &&
	       !memcmp(expected, found, length);
}

/* Passes an error through. Another build gives -ESTALE. */
static struct file *checked(struct file *file, const struct stp_anchor *anchor)
{
	int error = 0;

	if (IS_ERR(file))
		return file;
	if (!S_ISREG(file_inode(file)->i_mode))
		error = -ENOEXEC;
	else if (!has_build_id(file, anchor))
		error = -ESTALE;
	if (!error)
		return file;
	fput(file);
	return ERR_PTR(error);
}

/* `anchor` may be NULL. */
static struct inode *open_program(const char *path, const struct stp_anchor *anchor)
{
	struct program *program;
	struct file *file;

	list_for_each_entry(program, &programs, link)
		if (!strcmp(program->path, path))
			return program->inode;
	file = checked(open_under_target_root(path), anchor);
	if (IS_ERR(file))
		file = checked(filp_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, 0), anchor);
	if (IS_ERR(file))
		return ERR_CAST(file);
	program = kmalloc(sizeof(*program), GFP_KERNEL);
	if (!program) {
		fput(file);
		return ERR_PTR(-ENOMEM);
	}
	*program = (struct program){ .path = path, .file = file, .inode = stp_real_inode(file) };
	list_add(&program->link, &programs);
	return program->inode;
}

static int report_unusable(const struct stp_anchor *anchor, int error)
{
	if (error == -ESTALE)
		stp_report_error(
			"build ID mismatch: %s is no longer the file with build ID %s that "
			"the script was translated for; translate the script again",
			anchor->image, anchor->build_id);
	else
		stp_report_error("cannot open the probed file %s (errno %d); it must be where it "
				 "was when the script was translated",
				 anchor->image, -error);
	return error;
}

int stp_programs_open(void)
{
	anchor_inodes = stp_allocate_table(stp_script.anchor_count, sizeof(*anchor_inodes));
	if (!anchor_inodes)
		return -ENOMEM;
	for (u32 i = 0; i < stp_script.anchor_count; i++) {
		const struct stp_anchor *anchor = &stp_script.anchors[i];

		if (anchor->kind != STP_ANCHOR_PROGRAM)
			continue;
		anchor_inodes[i] = open_program(anchor->image, anchor);
		if (IS_ERR(anchor_inodes[i]))
			return report_unusable(anchor, PTR_ERR(anchor_inodes[i]));
	}
	return 0;
}

void stp_programs_close(void)
{
	struct program *program, *next;

	list_for_each_entry_safe(program, next, &programs, link) {
		fput(program->file);
		kfree(program);
	}
	stp_platform_free(anchor_inodes);
}

bool stp_script_names_programs(void)
{
	return !list_empty(&programs);
}

struct inode *stp_anchor_inode(const struct stp_anchor *anchor)
{
	return anchor_inodes[anchor - stp_script.anchors];
}

int stp_make_filter(struct stp_process_filter *filter, const struct stp_site *site,
		    const char *process, stp_s32 pid)
{
	*filter = (struct stp_process_filter){};
	if (process && process[0]) {
		filter->program = open_program(process, NULL);
		if (IS_ERR(filter->program))
			return stp_refuse_site(site, PTR_ERR(filter->program),
					       "its program cannot be opened");
	}
	if (!pid)
		return 0;
	rcu_read_lock();
	filter->pid = pid_nr(find_vpid(pid));
	rcu_read_unlock();
	return filter->pid ? 0 : stp_refuse_site(site, -ESRCH, "there is no such process");
}

bool stp_filter_takes_task(const struct stp_process_filter *filter, const struct task_struct *task)
{
	/* Probing staprun would feed the script its own output. */
	if (task->tgid == stp_session.controller || !stp_script_may_see(task))
		return false;
	if (filter->pid)
		return task->tgid == filter->pid;
	return !stp_session.target || stp_is_in_target_tree(task);
}

bool stp_filter_takes(const struct stp_process_filter *filter, const struct task_struct *task,
		      const struct inode *program)
{
	return (!filter->program || filter->program == program) &&
	       stp_filter_takes_task(filter, task);
}

const struct inode *stp_program_of(struct mm_struct *mm)
{
	const struct inode *inode;
	struct file *file;

	rcu_read_lock();
	file = mm ? rcu_dereference(mm->exe_file) : NULL;
	inode = file ? stp_real_inode(file) : NULL;
	rcu_read_unlock();
	return inode;
}
