// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the files that a script names while it runs. A uprobe belongs to an inode, whatever that
 * comes to hold, so a file that is written to gets no breakpoint until it has been checked again.
 * One that is deleted is closed once no process maps it, which frees its space.
 */
#include <linux/file.h>
#include <linux/wait.h>

#include "../compat/timers.h"
#include "../family.h"
#include "program_check.h"
#include "program_watch.h"

#define WATCH_PERIOD (HZ / 4)
#define PATIENCE_WITH_CHECK (HZ / 10)

#define for_each_program(program)                                                                  \
	for (struct stp_program *program = stp_watched_programs(); program; program = program->next)

static void watch(struct work_struct *work);

static struct stp_program *programs;
static DECLARE_DELAYED_WORK(watch_work, watch);
static DECLARE_WAIT_QUEUE_HEAD(checks);

struct stp_program *stp_watched_programs(void)
{
	return smp_load_acquire(&programs); /* Pairs with stp_watch_program(). */
}

void stp_watch_program(struct stp_program *program)
{
	program->next = programs;
	smp_store_release(&programs, program); /* Pairs with stp_watched_programs(). */
	queue_delayed_work(system_dfl_wq, &watch_work, WATCH_PERIOD);
}

void stp_stop_watching_programs(void)
{
	cancel_delayed_work_sync(&watch_work);
}

/* Changes */

/* Pairs with check_again(), and brings its verdict. */
static bool is_checked(const struct stp_program *program)
{
	return smp_load_acquire(&program->checked_fingerprint) == stp_fingerprint(program->inode);
}

static bool is_intact(const struct stp_program *program)
{
	return is_checked(program) && READ_ONCE(program->is_translated);
}

bool stp_program_takes_probes(struct stp_program *program)
{
	/* Pairs with follow_contents(). */
	if (smp_load_acquire(&program->is_disarmed))
		return false;
	/* The caller may hold a process's mapping lock, under which a file must not be read. */
	if (!is_checked(program) && !READ_ONCE(program->has_turned_away)) {
		mod_delayed_work(system_dfl_wq, &watch_work, 0);
		wait_event_timeout(checks, is_checked(program), PATIENCE_WITH_CHECK);
	}
	if (is_intact(program))
		return true;
	WRITE_ONCE(program->has_turned_away, true);
	return false;
}

static void check_again(struct stp_program *program)
{
	u64 fingerprint;
	int error = stp_check_program(program->file, program->anchor, &fingerprint);

	WRITE_ONCE(program->is_translated, !error);
	/* Pairs with is_checked(). */
	smp_store_release(&program->checked_fingerprint, fingerprint);
	wake_up_all(&checks);
}

static void report_change(struct stp_program *program)
{
	if (!is_checked(program) || inode_is_open_for_write(program->inode))
		return;
	if (!program->is_translated && !program->change_is_reported)
		stp_report_warning("%s was overwritten and is no longer probed; translate the "
				   "script again to probe what it holds now",
				   program->path);
	program->change_is_reported = !program->is_translated;
}

static bool (*rearm_sites)(void);

void stp_when_programs_change(bool (*rearm)(void))
{
	rearm_sites = rearm;
}

/* False if the script is not running, and so its sites stay as they were. */
static bool disarm(struct stp_program *program)
{
	WRITE_ONCE(program->is_disarmed, true);
	return rearm_sites();
}

/* Only a uprobe that is registered anew reaches the processes that were turned away. */
static void follow_contents(struct stp_program *program)
{
	report_change(program);
	if (!program->is_disarmed && (!program->is_translated || program->has_turned_away))
		disarm(program);
	if (!program->is_disarmed || !is_intact(program))
		return;
	WRITE_ONCE(program->has_turned_away, false);
	/* Pairs with stp_program_takes_probes(), whose next refusal must not be wiped out. */
	smp_store_release(&program->is_disarmed, false);
	rearm_sites();
}

/* Deletion */

/* It takes two looks, since a process unmaps its program before its end probes run. */
static bool stays_abandoned(struct stp_program *program)
{
	bool was_abandoned = program->is_abandoned;

	program->is_abandoned = stp_is_abandoned(program->file->f_path.dentry);
	return was_abandoned && program->is_abandoned;
}

/* One that no process runs is about to be closed, with a warning of its own. */
static void report_replacement(struct stp_program *program)
{
	if (program->is_unlinked || program->is_abandoned ||
	    !d_unlinked(program->file->f_path.dentry))
		return;
	program->is_unlinked = true;
	stp_report_warning("%s was replaced or deleted, so only the processes that already run it "
			   "are probed; start the script again to probe a new file of that name",
			   program->path);
}

static void let_go(struct stp_program *program)
{
	if (!disarm(program))
		return;
	WRITE_ONCE(program->inode, NULL);
	fput(xchg(&program->file, NULL));
	stp_report_warning("%s was deleted and is no longer probed; start the script again to "
			   "probe a new file of that name",
			   program->path);
}

static void watch(struct work_struct *work)
{
	/* All the checks come first, since a task that is arming sites may be waiting for one. */
	for_each_program(program)
		if (program->file && program->anchor && !is_checked(program))
			check_again(program);
	for_each_program(program) {
		if (!program->file || !stp_session_is_running())
			continue;
		if (stays_abandoned(program)) {
			let_go(program);
			continue;
		}
		report_replacement(program);
		if (program->anchor)
			follow_contents(program);
	}
	queue_delayed_work(system_dfl_wq, &watch_work, WATCH_PERIOD);
}
