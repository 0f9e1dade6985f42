/* SPDX-License-Identifier: GPL-2.0 */
/* What programs.c, which opens the files that a script names, and program_watch.c share. */
#ifndef STP_LINUX_PROGRAM_WATCH_H
#define STP_LINUX_PROGRAM_WATCH_H

#include "programs.h"

struct stp_program {
	struct stp_program *next;
	struct stp_program *namesake; /* Another container's file at the same path. */
	const char *path;
	const struct stp_anchor *anchor; /* NULL if only filters name it. */
	/* Open, since no uprobe or filter holds its inode. Both are NULL once the file has gone. */
	struct file *file;
	struct inode *inode;

	/* When it last had this fingerprint, it was the translated file, or was not. */
	u64 checked_fingerprint;
	bool is_translated;
	bool is_disarmed;
	/* A process was denied its breakpoints, or a site its uprobe. */
	bool has_turned_away;
	bool change_is_reported;
	bool is_unlinked, is_abandoned;
};

/* Watches it from now on. */
void stp_watch_program(struct stp_program *program);
/* The newest first. */
struct stp_program *stp_watched_programs(void);
void stp_stop_watching_programs(void);
/* See stp_anchor_takes_probes(). */
bool stp_program_takes_probes(struct stp_program *program);
void stp_when_programs_change(bool (*rearm)(void));

#endif
