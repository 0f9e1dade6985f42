/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the runtime remembers about a thread, and a way to run code in it. None of this may be
 * called from a handler.
 */
#ifndef STP_LINUX_THREADS_H
#define STP_LINUX_THREADS_H

#include <linux/sched.h>

struct inode;

/* Run in this order. */
enum stp_errand {
	STP_ERRAND_LOAD_IMAGES,
	STP_ERRAND_BEGIN,
	STP_ERRAND_STEP,
};

/* Made on demand and freed when its thread exits. Once a thread runs, it alone changes its record.
 */
struct stp_thread {
	struct hlist_node link;
	struct task_struct *task;
	struct callback_head work;
	unsigned long errands;
	bool work_is_queued;

	/* Changes when the process maps code. See stp_load_current_images(). */
	unsigned long mappings_stamp;
	/* The calls that return probes are waiting on, newest first. */
	struct list_head calls;

	/* Process probes. The program is kept, since an exiting thread no longer has one. */
	const struct inode *program;
	bool is_followed, has_begun;

	/* Stepping. */
	bool has_trap_flag;
	unsigned long last_instruction;
};

int stp_threads_start(void);
/* Returns once no errand is queued or running. */
void stp_threads_stop(void);

/* Whether it is the -c or -x target, or one of its descendants. Safe anywhere. */
bool stp_is_in_target_tree(const struct task_struct *task);

/* Of the current thread; NULL if it has none. */
struct stp_thread *stp_find_thread(void);
/* Of the current thread, or of a child that has yet to run. NULL if there is no memory. */
struct stp_thread *stp_get_thread(struct task_struct *task);
/* Has process probes follow any task. False if they do already, or it is exiting. */
bool stp_adopt_thread(struct task_struct *task, const struct inode *program);
/* Calls `visit`, which must not sleep, with every record. */
void stp_for_each_thread(void (*visit)(struct stp_thread *thread));

bool stp_errands_are_possible(void);
/* The thread runs the errand just before it next returns to user space, where it may sleep. */
void stp_queue_errand(struct task_struct *task, enum stp_errand errand);
/* The same for any task, which is woken as if by a signal. */
void stp_interrupt_for_errand(struct task_struct *task, enum stp_errand errand);

/* The errands, besides stp_load_current_images(). */
void stp_begin_thread(struct stp_thread *thread);
void stp_resume_stepping(struct stp_thread *thread);

#endif
