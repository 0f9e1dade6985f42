/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a script names, and which processes its sites are for. */
#ifndef STP_LINUX_PROGRAMS_H
#define STP_LINUX_PROGRAMS_H

#include "../family.h"
#include "fingerprint.h"

struct stp_program;

/* Opens the program of each anchor, and checks that it is the build that was translated. */
int stp_programs_open(void);
void stp_programs_close(void);
bool stp_script_names_programs(void);

/* NULL once the file has been deleted and closed, by when stp_anchor_takes_probes() is false. */
struct inode *stp_anchor_inode(const struct stp_anchor *anchor);
bool stp_anchor_is_overwritten(const struct stp_anchor *anchor);
/*
 * Whether the file still holds what was translated. Ask before arming a site in it, and before each
 * process gets the breakpoint. May sleep, briefly. `conditions_changed` follows a change of answer.
 */
bool stp_anchor_takes_probes(const struct stp_anchor *anchor);

/* With neither member set it takes the target set or, if there is none, all. */
struct stp_process_filter {
	const struct stp_program *program;
	pid_t pid;
};

/* May sleep. On failure it refuses `site`. */
int stp_make_filter(struct stp_process_filter *filter, const struct stp_site *site,
		    const char *process, stp_s32 pid);
/* Does not look at the program. */
bool stp_filter_takes_task(const struct stp_process_filter *filter, const struct task_struct *task);
/* In these two, `program` is what stp_program_of() gave. */
bool stp_filter_takes_program(const struct stp_process_filter *filter, const struct inode *program);
bool stp_filter_takes(const struct stp_process_filter *filter, const struct task_struct *task,
		      const struct inode *program);
/* The real inode of the program that runs in `mm`, only to be compared. NULL if there is none. */
const struct inode *stp_program_of(struct mm_struct *mm);

#endif
