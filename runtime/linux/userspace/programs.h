/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a script names, and which processes its sites are for. */
#ifndef STP_LINUX_PROGRAMS_H
#define STP_LINUX_PROGRAMS_H

#include <linux/fs.h>

#include "../family.h"

/* Mappings and uprobes go by the file that lies under any overlay. */
static inline struct inode *stp_real_inode(const struct file *file)
{
	return d_real_inode(file->f_path.dentry);
}

/* Opens the program of each anchor, and checks that it is the build that was translated. */
int stp_programs_open(void);
void stp_programs_close(void);
bool stp_script_names_programs(void);
struct inode *stp_anchor_inode(const struct stp_anchor *anchor);

/* With neither member set it takes the target and its descendants or, with no target, all. */
struct stp_process_filter {
	const struct inode *program;
	pid_t pid;
};

/* May sleep. On failure it refuses `site`. */
int stp_make_filter(struct stp_process_filter *filter, const struct stp_site *site,
		    const char *process, stp_s32 pid);
/* Looks at the process's ID alone. */
bool stp_filter_takes_task(const struct stp_process_filter *filter, const struct task_struct *task);
/* `program` is what stp_program_of() gave. */
bool stp_filter_takes(const struct stp_process_filter *filter, const struct task_struct *task,
		      const struct inode *program);
/* The real inode of the program that runs in `mm`, only to be compared. NULL if there is none. */
const struct inode *stp_program_of(struct mm_struct *mm);

#endif
