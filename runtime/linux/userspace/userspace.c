// SPDX-License-Identifier: GPL-2.0
/* Starts only those services for user processes that the script has a use for. */
#include "images.h"
#include "mappings.h"
#include "programs.h"
#include "threads.h"
#include "unwind.h"
#include "userspace.h"

int stp_userspace_start(void)
{
	bool probes_processes =
		stp_count_sites(STP_FAMILY_UPROBE) || stp_count_sites(STP_FAMILY_PROCESS);
	bool follows_target = stp_session.target && stp_images_are_served();
	int error = stp_user_stacks_create() ?: stp_programs_open();

	if (!error && (stp_images_are_served() || stp_script_names_programs()))
		error = stp_images_create() ?: stp_mappings_create();
	if (!error && (probes_processes || follows_target))
		error = stp_threads_start();
	if (!error && follows_target)
		stp_follow_target_mappings();
	return error;
}

void stp_userspace_stop(void)
{
	stp_stop_following_mappings();
	stp_threads_stop();
}

void stp_userspace_release(void)
{
	stp_mappings_destroy();
	stp_images_destroy();
	stp_programs_close();
	stp_user_stacks_destroy();
}
