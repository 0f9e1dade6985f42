// SPDX-License-Identifier: GPL-2.0
/* Starts only those services for user processes that the script has a use for. */
#include <linux/sched/signal.h>

#include "../compat/parts.h"
#include "../tasks.h"
#include "image_requests.h"
#include "mappings.h"
#include "program_watch.h"
#include "programs.h"
#include "python.h"
#include "threads.h"
#include "unwind.h"
#include "userspace.h"

static void load_images(struct stp_thread *thread)
{
	stp_load_current_images(thread, true);
}

static const stp_errand_work errands[STP_ERRAND_COUNT] = {
	[STP_ERRAND_LOAD_IMAGES] = load_images,
	[STP_ERRAND_UPDATE_BREAKPOINTS] = STP_HAS_UPROBE_PART ? stp_update_breakpoints : NULL,
	[STP_ERRAND_JOIN] = STP_HAS_PROCESS_PART ? stp_join_thread : NULL,
	[STP_ERRAND_BEGIN] = STP_HAS_PROCESS_PART ? stp_begin_thread : NULL,
	[STP_ERRAND_STEP] = STP_HAS_STEP_PART ? stp_resume_stepping : NULL,
	[STP_ERRAND_AWAIT_RETURN] = STP_HAS_UPROBE_PART ? stp_await_return : NULL,
};

static bool has_uprobes, has_process_probes;

/* As errands, so that the process runs none of its own code before the probes have caught up. */
static void note_cgroup_move(struct task_struct *process)
{
	bool is_inside = stp_is_in_target_set(process);
	struct task_struct *task;

	rcu_read_lock();
	for_each_thread(process, task)
	{
		if (task->flags & (PF_KTHREAD | PF_IO_WORKER))
			continue;
		if (is_inside && stp_images_are_served())
			stp_queue_errand(task, STP_ERRAND_LOAD_IMAGES);
		if (STP_HAS_UPROBE_PART && has_uprobes)
			stp_queue_errand(task, STP_ERRAND_UPDATE_BREAKPOINTS);
		if (STP_HAS_PROCESS_PART && has_process_probes && is_inside)
			stp_queue_errand(task, STP_ERRAND_JOIN);
	}
	rcu_read_unlock();
	if (STP_HAS_PROCESS_PART && has_process_probes && is_inside)
		stp_adopt_sleepers_soon();
}

int stp_userspace_start(bool (*rearm_sites)(void))
{
	bool probes_processes =
		stp_count_sites(STP_FAMILY_UPROBE) || stp_count_sites(STP_FAMILY_PROCESS);
	bool follows_target =
		STP_HAS_TRACEPOINT_PART && stp_has_target_set() && stp_images_are_served();
	int error;

	stp_when_programs_change(rearm_sites);
	error = stp_user_stacks_create() ?: stp_programs_open();
	if (!error && (stp_images_are_served() || stp_script_names_programs()))
		error = stp_images_create() ?: stp_mappings_create() ?: stp_python_create();
	if (!error)
		error = stp_tasks_start(probes_processes || follows_target);
	if (!error && (probes_processes || follows_target))
		error = stp_threads_start(errands);
	has_uprobes = stp_count_sites(STP_FAMILY_UPROBE);
	has_process_probes = stp_count_sites(STP_FAMILY_PROCESS);
	if (!error && (probes_processes || follows_target) && stp_has_target_cgroup())
		error = stp_follow_cgroup_moves(note_cgroup_move);
	if (!error && follows_target)
		stp_follow_target_mappings();
	return error;
}

void stp_userspace_stop(void)
{
	stp_stop_following_mappings();
	stp_threads_stop();
	stp_image_requests_stop();
}

void stp_userspace_release(void)
{
	stp_python_destroy();
	stp_mappings_destroy();
	stp_image_requests_release();
	stp_images_destroy();
	stp_programs_close();
	stp_user_stacks_destroy();
}
