// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "../family.h"
#include "calls.h"
#include "hooks.h"
#include "mappings.h"
#include "threads.h"

#define BUCKET_BITS 8

/* Debian's kernels export it. Elsewhere the module still loads, and errands are refused. */
#pragma weak task_work_add

struct bucket {
	raw_spinlock_t lock;
	struct hlist_head threads;
};

static struct bucket *buckets;
static bool is_closing, has_queued_work;
static atomic_t works_in_flight;
/* A bit for each process ID. Unlike the chain of parents, it keeps the orphans. */
static unsigned long *target_tree;

static struct bucket *bucket_of(const struct task_struct *task)
{
	return &buckets[hash_ptr(task, BUCKET_BITS)];
}

static struct stp_thread *find_locked(const struct task_struct *task)
{
	struct stp_thread *thread;

	hlist_for_each_entry(thread, &bucket_of(task)->threads, link)
		if (thread->task == task)
			return thread;
	return NULL;
}

static struct stp_thread *get_locked(struct task_struct *task)
{
	struct stp_thread *thread = find_locked(task);

	/* An exiting task may be past on_exit(), and then nothing would free its record. */
	if (thread || READ_ONCE(task->flags) & PF_EXITING)
		return thread;
	thread = kzalloc(sizeof(*thread), GFP_ATOMIC | __GFP_NOWARN);
	if (!thread)
		return NULL;
	thread->task = task;
	INIT_LIST_HEAD(&thread->calls);
	hlist_add_head(&thread->link, &bucket_of(task)->threads);
	return thread;
}

struct stp_thread *stp_find_thread(void)
{
	struct bucket *bucket = bucket_of(current);
	struct stp_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = find_locked(current);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return thread;
}

struct stp_thread *stp_get_thread(struct task_struct *task)
{
	struct bucket *bucket = bucket_of(task);
	struct stp_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = get_locked(task);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return thread;
}

bool stp_adopt_thread(struct task_struct *task, const struct inode *program)
{
	struct bucket *bucket = bucket_of(task);
	struct stp_thread *thread;
	unsigned long flags;
	bool is_new;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = get_locked(task);
	is_new = thread && !thread->is_followed;
	if (is_new) {
		thread->program = program;
		thread->is_followed = true;
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return is_new;
}

void stp_for_each_thread(void (*visit)(struct stp_thread *thread))
{
	for (struct bucket *bucket = buckets; bucket < buckets + BIT(BUCKET_BITS); bucket++) {
		struct stp_thread *thread;
		struct hlist_node *next;
		unsigned long flags;

		raw_spin_lock_irqsave(&bucket->lock, flags);
		hlist_for_each_entry_safe(thread, next, &bucket->threads, link)
			visit(thread);
		raw_spin_unlock_irqrestore(&bucket->lock, flags);
	}
}

/* Errands */

static void run_errands(struct callback_head *work)
{
	struct stp_thread *thread = container_of(work, struct stp_thread, work);
	struct bucket *bucket = bucket_of(current);
	unsigned long errands;

	raw_spin_lock_irq(&bucket->lock);
	errands = is_closing ? 0 : thread->errands;
	thread->errands = 0;
	thread->work_is_queued = false;
	raw_spin_unlock_irq(&bucket->lock);

	if (errands & BIT(STP_ERRAND_LOAD_IMAGES))
		stp_load_current_images(thread, true);
	if (errands & BIT(STP_ERRAND_BEGIN))
		stp_begin_thread(thread);
	if (errands & BIT(STP_ERRAND_STEP))
		stp_resume_stepping(thread);
	atomic_dec(&works_in_flight);
}

bool stp_errands_are_possible(void)
{
	return task_work_add;
}

static void queue(struct task_struct *task, enum stp_errand errand, enum task_work_notify_mode mode)
{
	struct bucket *bucket = bucket_of(task);
	struct stp_thread *thread = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (!is_closing && stp_errands_are_possible())
		thread = get_locked(task);
	if (thread)
		thread->errands |= BIT(errand);
	if (thread && !thread->work_is_queued) {
		init_task_work(&thread->work, run_errands);
		has_queued_work = true;
		thread->work_is_queued = !task_work_add(task, &thread->work, mode);
		atomic_add(thread->work_is_queued, &works_in_flight);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

void stp_queue_errand(struct task_struct *task, enum stp_errand errand)
{
	queue(task, errand, TWA_RESUME);
}

void stp_interrupt_for_errand(struct task_struct *task, enum stp_errand errand)
{
	queue(task, errand, TWA_SIGNAL);
}

/*
 * A stopped task would hold its work, and so the module, for ever, and task_work_cancel() is not
 * exported. This follows its protocol: removers hold pi_lock, and adders only exchange the head.
 */
static void cancel_errands(struct stp_thread *thread)
{
	struct task_struct *task = thread->task;
	struct callback_head **link = &task->task_works, *work;

	if (!thread->work_is_queued)
		return;
	raw_spin_lock(&task->pi_lock);
	while (thread->work_is_queued && (work = READ_ONCE(*link))) {
		if (work != &thread->work) {
			link = &work->next;
		} else if (cmpxchg(link, work, work->next) == work) {
			thread->work_is_queued = false;
			atomic_dec(&works_in_flight);
		}
	}
	raw_spin_unlock(&task->pi_lock);
}

static void remove_locked(struct stp_thread *thread)
{
	cancel_errands(thread);
	hlist_del(&thread->link);
	stp_forget_calls(thread);
	kfree(thread);
}

/* The target's tree */

bool stp_is_in_target_tree(const struct task_struct *task)
{
	return target_tree && test_bit(task->tgid, target_tree);
}

static void add_living_descendants(void)
{
	struct task_struct *process;

	rcu_read_lock();
	for_each_process(process)
	{
		struct task_struct *ancestor = process;

		while (ancestor->pid && ancestor->tgid != stp_session.target)
			ancestor = rcu_dereference(ancestor->real_parent);
		if (ancestor->pid)
			set_bit(process->tgid, target_tree);
	}
	rcu_read_unlock();
}

static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	if (!thread_group_leader(child))
		return;
	if (target_tree)
		assign_bit(child->tgid, target_tree, stp_is_in_target_tree(parent));
	if (child->utask)
		stp_inherit_calls(child);
}

static void on_exit(void *unused, struct task_struct *task)
{
	struct bucket *bucket = bucket_of(task);
	struct stp_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = find_locked(task);
	if (thread)
		remove_locked(thread);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* First at a fork and last at an exit, so that the families find all in place. */
static struct stp_hook hooks[] = {
	{ "sched_process_exit", on_exit, -2 },
	{ "sched_process_fork", on_fork, 2 },
	{},
};

int stp_threads_start(void)
{
	int error;

	buckets = stp_allocate_table(BIT(BUCKET_BITS), sizeof(*buckets));
	if (!buckets)
		return -ENOMEM;
	for (size_t i = 0; i < BIT(BUCKET_BITS); i++)
		raw_spin_lock_init(&buckets[i].lock);
	if (stp_session.target) {
		target_tree = stp_allocate_table(BITS_TO_LONGS(PID_MAX_LIMIT), sizeof(long));
		if (!target_tree)
			return -ENOMEM;
	}
	error = stp_hook(hooks);
	if (!error && target_tree)
		add_living_descendants();
	return error;
}

void stp_threads_stop(void)
{
	if (!buckets)
		return;
	WRITE_ONCE(is_closing, true);
	stp_for_each_thread(cancel_errands);
	while (atomic_read(&works_in_flight))
		msleep(1);
	stp_unhook(hooks);
	/* A task may have been preempted in the last instructions of run_errands(). */
	if (has_queued_work)
		synchronize_rcu_tasks();
	synchronize_rcu();
	stp_for_each_thread(remove_locked);
	stp_platform_free(xchg(&target_tree, NULL));
	stp_platform_free(xchg(&buckets, NULL));
}
