/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the runtime remembers about a thread, and a way to run code in it. None of this may be
 * called from a handler.
 */
#ifndef STP_LINUX_THREADS_H
#define STP_LINUX_THREADS_H

#include <linux/sched.h>

#include "landings.h"

struct inode;

/* Run in this order. */
enum stp_errand {
	STP_ERRAND_LOAD_IMAGES,
	STP_ERRAND_UPDATE_BREAKPOINTS,
	STP_ERRAND_JOIN,
	STP_ERRAND_BEGIN,
	STP_ERRAND_STEP,
	STP_ERRAND_AWAIT_RETURN,
	STP_ERRAND_COUNT,
};

/* Made on demand and freed when its thread exits. Once a thread runs, it alone changes its record.
 */
struct stp_thread {
	struct hlist_node link;
	struct rcu_head rcu;
	struct task_struct *task;
	struct callback_head work;
	unsigned long errands;
	bool work_is_queued;

	/* Changes when the process maps code. See stp_load_current_images(). */
	unsigned long mappings_stamp;
	struct stp_awaited_return awaited_return;

	/* Process probes. The program is kept, since an exiting thread no longer has one. */
	const struct inode *program;
	bool is_followed, has_begun;

	/* Stepping. */
	bool has_trap_flag;
	unsigned long last_instruction;
};

/* Another CPU may be adopting the thread. Pairs with stp_adopt_thread(), and brings `program`. */
static inline bool stp_is_followed(const struct stp_thread *thread)
{
	return smp_load_acquire(&thread->is_followed);
}

typedef void (*stp_errand_work)(struct stp_thread *thread);

/* `works` has one for each errand. */
int stp_threads_start(const stp_errand_work *works);
/* Returns once no errand is queued or running. */
void stp_threads_stop(void);

/* Of the current thread; NULL if it has none. Takes no lock. */
struct stp_thread *stp_find_thread(void);
/* Of the current thread, or of a child that has yet to run. NULL if there is no memory. */
struct stp_thread *stp_get_thread(struct task_struct *task);
/* Has process probes follow any task. False if they do already, or it is exiting. */
bool stp_adopt_thread(struct task_struct *task, const struct inode *program);
/* Calls `visit`, which must not sleep, with every record. */
void stp_for_each_thread(void (*visit)(struct stp_thread *thread));

/* The thread runs the errand just before it next returns to user space, where it may sleep. */
void stp_queue_errand(struct task_struct *task, enum stp_errand errand);
/* The same. The thread cannot get to user space while `then`, which must not sleep, runs. */
void stp_queue_errand_then(struct task_struct *task, enum stp_errand errand,
			   void (*then)(struct task_struct *task));

/* The errands, besides stp_load_current_images(). */
void stp_update_breakpoints(struct stp_thread *thread);
void stp_join_thread(struct stp_thread *thread);
void stp_begin_thread(struct stp_thread *thread);
void stp_resume_stepping(struct stp_thread *thread);
void stp_await_return(struct stp_thread *thread);

/* Does the work of STP_ERRAND_JOIN, shortly, for the threads that are asleep. */
void stp_adopt_sleepers_soon(void);

#endif
