// SPDX-License-Identifier: GPL-2.0
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../family.h"
#include "../tasks.h"
#include "roots.h"

#define MOST_ROOTS 4096

static bool has_root(const struct stp_roots *roots, const struct path *root)
{
	for (unsigned int i = 0; i < roots->count; i++)
		if (path_equal(&roots->paths[i], root))
			return true;
	return false;
}

/* False if the thread has exited. */
static bool add_root_of(struct stp_roots *roots, struct task_struct *task)
{
	bool has_files;

	task_lock(task);
	has_files = task->fs;
	if (has_files && roots->count < MOST_ROOTS && !has_root(roots, &task->fs->root))
		get_fs_root(task->fs, &roots->paths[roots->count++]);
	task_unlock(task);
	return has_files;
}

int stp_roots_get(struct stp_roots *roots)
{
	struct task_struct *process, *task;

	*roots = (struct stp_roots){ kvcalloc(MOST_ROOTS, sizeof(struct path), GFP_KERNEL) };
	if (!roots->paths)
		return -ENOMEM;
	rcu_read_lock();
	for_each_process(process)
	{
		if (stp_has_target_cgroup() ? !stp_is_in_target_set(process)
					    : process->tgid != stp_session.target)
			continue;
		for_each_thread(process, task)
		{
			if (add_root_of(roots, task))
				break;
		}
	}
	rcu_read_unlock();
	return 0;
}

void stp_roots_put(struct stp_roots *roots)
{
	for (unsigned int i = 0; i < roots->count; i++)
		path_put(&roots->paths[i]);
	kvfree(roots->paths);
}
