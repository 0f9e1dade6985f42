// SPDX-License-Identifier: GPL-2.0
#include <linux/file.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "../tasks.h"
#include "../compat/files.h"
#include "../owner.h"
#include "program_check.h"
#include "program_watch.h"
#include "roots.h"
#include "threads.h"

/* In the order of stp_script.anchors. */
static struct stp_program **anchor_programs;

/* Takes `file`, which may be an error, if it is the right one. */
static int accept_file(struct stp_program *program, struct file *file)
{
	int error = 0;

	if (IS_ERR(file))
		return PTR_ERR(file);
	if (!S_ISREG(file_inode(file)->i_mode))
		error = -ENOEXEC;
	else if (program->anchor)
		error = stp_check_program(file, program->anchor, &program->checked_fingerprint);
	if (error) {
		fput(file);
		return error;
	}
	program->file = file;
	program->inode = stp_real_inode(file);
	program->is_translated = true;
	program->is_unlinked = d_unlinked(file->f_path.dentry);
	return 0;
}

/* Whether a file that is known by this path, with or without an anchor as this is, is the same. */
static bool is_taken(const char *path, const struct stp_anchor *anchor, const struct file *file)
{
	for (struct stp_program *other = stp_watched_programs(); other; other = other->next)
		if (!strcmp(other->path, path) && !other->anchor == !anchor &&
		    other->inode == stp_real_inode(file))
			return true;
	return false;
}

/* With no `root`, under staprun's. */
static struct stp_program *open_under(struct path *root, const char *path,
				      const struct stp_anchor *anchor)
{
	const int flags = O_RDONLY | O_LARGEFILE | O_NONBLOCK;
	struct stp_program *program = kmalloc(sizeof(*program), GFP_KERNEL);
	struct file *file;
	int error;

	if (!program)
		return ERR_PTR(-ENOMEM);
	*program = (struct stp_program){ .path = path, .anchor = anchor };
	file = root ? file_open_root(root, path, flags, 0) : filp_open(path, flags, 0);
	/* A cgroup's containers may each have a file at one path, and each file has an anchor. */
	if (!IS_ERR(file) && stp_has_target_cgroup() && is_taken(path, anchor, file)) {
		fput(file);
		file = ERR_PTR(anchor ? -ESTALE : -EEXIST);
	}
	error = accept_file(program, file);
	if (error) {
		kfree(program);
		return ERR_PTR(error);
	}
	stp_watch_program(program);
	return program;
}

/* An anchor gets the first file that is right. With none, it is every file at that path. */
static struct stp_program *open_under_target_roots(const char *path,
						   const struct stp_anchor *anchor)
{
	struct stp_program *found = NULL;
	struct stp_roots roots;
	int error = -ENOENT;

	if (stp_roots_get(&roots))
		return ERR_PTR(-ENOMEM);
	for (unsigned int i = 0; i < roots.count && !(anchor && found) && error != -EINTR; i++) {
		struct stp_program *program = open_under(&roots.paths[i], path, anchor);

		if (!IS_ERR(program)) {
			program->namesake = found;
			found = program;
		} else if (PTR_ERR(program) != -ENOENT) {
			error = PTR_ERR(program);
		}
	}
	stp_roots_put(&roots);
	return found ?: ERR_PTR(error);
}

/* `anchor` may be NULL. */
static struct stp_program *open_program(const char *path, const struct stp_anchor *anchor)
{
	struct stp_program *program;

	for (program = stp_watched_programs(); program; program = program->next)
		if (!strcmp(program->path, path) &&
		    (program->anchor == anchor || (!anchor && !stp_has_target_cgroup())))
			return program;
	/* The translator reaches some files through /proc, and a container has another /proc. */
	if (!stp_has_target_set() || str_has_prefix(path, "/proc/"))
		return open_under(NULL, path, anchor);
	program = open_under_target_roots(path, anchor);
	/* If the target has another build there, probes in staprun's file would never fire. */
	return program == ERR_PTR(-ENOENT) ? open_under(NULL, path, anchor) : program;
}

static int report_unusable(const struct stp_anchor *anchor, int error)
{
	if (error == -ESTALE)
		stp_report_error(
			"build ID mismatch: %s is no longer the file with build ID %s that "
			"the script was translated for; translate the script again",
			anchor->image, anchor->build_id);
	else if (error == -EILSEQ)
		stp_report_error("%s no longer holds the code and data that the script was "
				 "translated for; translate the script again",
				 anchor->image);
	else if (error == -EINTR)
		stp_report_error("interrupted while checking %s", anchor->image);
	else
		stp_report_error("cannot open the probed file %s (errno %d); it must be where it "
				 "was when the script was translated",
				 anchor->image, -error);
	return error;
}

int stp_programs_open(void)
{
	anchor_programs = stp_allocate_table(stp_script.anchor_count, sizeof(*anchor_programs));
	if (!anchor_programs)
		return -ENOMEM;
	for (u32 i = 0; i < stp_script.anchor_count; i++) {
		const struct stp_anchor *anchor = &stp_script.anchors[i];

		if (anchor->kind != STP_ANCHOR_PROGRAM)
			continue;
		anchor_programs[i] = open_program(anchor->image, anchor);
		if (IS_ERR(anchor_programs[i]))
			return report_unusable(anchor, PTR_ERR(anchor_programs[i]));
	}
	return 0;
}

void stp_programs_close(void)
{
	struct stp_program *program, *next;

	stp_stop_watching_programs();
	for (program = stp_watched_programs(); program; program = next) {
		next = program->next;
		if (program->file)
			fput(program->file);
		kfree(program);
	}
	stp_platform_free(anchor_programs);
}

bool stp_script_names_programs(void)
{
	return stp_watched_programs();
}

static struct stp_program *program_of_anchor(const struct stp_anchor *anchor)
{
	return anchor_programs[anchor - stp_script.anchors];
}

struct inode *stp_anchor_inode(const struct stp_anchor *anchor)
{
	return READ_ONCE(program_of_anchor(anchor)->inode);
}

bool stp_anchor_is_overwritten(const struct stp_anchor *anchor)
{
	return !READ_ONCE(program_of_anchor(anchor)->is_translated);
}

bool stp_anchor_takes_probes(const struct stp_anchor *anchor)
{
	return stp_program_takes_probes(program_of_anchor(anchor));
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
	return !stp_has_target_set() || stp_is_in_target_set(task);
}

bool stp_filter_takes_program(const struct stp_process_filter *filter, const struct inode *program)
{
	for (const struct stp_program *named = filter->program; named; named = named->namesake)
		if (program && READ_ONCE(named->inode) == program)
			return true;
	return !filter->program;
}

bool stp_filter_takes(const struct stp_process_filter *filter, const struct task_struct *task,
		      const struct inode *program)
{
	return stp_filter_takes_program(filter, program) && stp_filter_takes_task(filter, task);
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
