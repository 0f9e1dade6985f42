// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "../family.h"
#include "../hooks.h"
#include "threads.h"

#define THREAD_BUCKET_BITS 8

struct thread_bucket {
	raw_spinlock_t lock;
	struct hlist_head threads;
};

static const stp_errand_work *errand_works;
static struct thread_bucket *thread_buckets;
static bool is_closing, has_queued_work;
static atomic_t works_in_flight;

static struct thread_bucket *bucket_of_thread(const struct task_struct *task)
{
	return &thread_buckets[hash_ptr(task, THREAD_BUCKET_BITS)];
}

/* Under RCU, or the bucket's lock. */
static struct stp_thread *find(const struct task_struct *task)
{
	struct stp_thread *thread;

	hlist_for_each_entry_rcu(thread, &bucket_of_thread(task)->threads, link, true)
		if (thread->task == task)
			return thread;
	return NULL;
}

static struct stp_thread *get_locked(struct task_struct *task)
{
	struct stp_thread *thread = find(task);

	/* An exiting task may be past on_exit(), and then nothing would free its record. */
	if (thread || READ_ONCE(task->flags) & PF_EXITING)
		return thread;
	thread = kzalloc(sizeof(*thread), GFP_ATOMIC | __GFP_NOWARN);
	if (!thread)
		return NULL;
	thread->task = task;
	hlist_add_head_rcu(&thread->link, &bucket_of_thread(task)->threads);
	return thread;
}

struct stp_thread *stp_find_thread(void)
{
	struct stp_thread *thread;

	rcu_read_lock();
	thread = find(current);
	rcu_read_unlock();
	return thread;
}

struct stp_thread *stp_get_thread(struct task_struct *task)
{
	struct thread_bucket *bucket = bucket_of_thread(task);
	struct stp_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = get_locked(task);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return thread;
}

bool stp_adopt_thread(struct task_struct *task, const struct inode *program)
{
	struct thread_bucket *bucket = bucket_of_thread(task);
	struct stp_thread *thread;
	unsigned long flags;
	bool is_new;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = get_locked(task);
	is_new = thread && !thread->is_followed;
	if (is_new) {
		thread->program = program;
		/* Pairs with stp_is_followed(). */
		smp_store_release(&thread->is_followed, true);
	}
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
	return is_new;
}

void stp_for_each_thread(void (*visit)(struct stp_thread *thread))
{
	for (struct thread_bucket *bucket = thread_buckets;
	     bucket < thread_buckets + BIT(THREAD_BUCKET_BITS); bucket++) {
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
	struct thread_bucket *bucket = bucket_of_thread(current);
	unsigned long errands;

	raw_spin_lock_irq(&bucket->lock);
	errands = is_closing ? 0 : thread->errands;
	thread->errands = 0;
	thread->work_is_queued = false;
	raw_spin_unlock_irq(&bucket->lock);

	for (int errand = 0; errand < STP_ERRAND_COUNT; errand++)
		if (errands & BIT(errand))
			errand_works[errand](thread);
	/* Pairs with stp_threads_stop(), after which all that the errands used may go. */
	smp_mb__before_atomic();
	atomic_dec(&works_in_flight);
}

/*
 * Few kernels export task_work_add(). This is its protocol, with TWA_RESUME; a signal would fail
 * some system calls with EINTR. A task that is exiting may have closed its list with a marker.
 */
static bool add_work(struct task_struct *task, struct callback_head *work)
{
	struct callback_head *head;

	do {
		/* Pairs with task_work_run(), which sets that marker after PF_EXITING. */
		work->next = head = smp_load_acquire(&task->task_works);
		if (READ_ONCE(task->flags) & PF_EXITING)
			return false;
	} while (cmpxchg(&task->task_works, head, work) != head);
	if (!test_and_set_tsk_thread_flag(task, TIF_NOTIFY_RESUME))
		kick_process(task);
	return true;
}

void stp_queue_errand_then(struct task_struct *task, enum stp_errand errand,
			   void (*then)(struct task_struct *task))
{
	struct thread_bucket *bucket = bucket_of_thread(task);
	struct stp_thread *thread = NULL;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	if (!is_closing)
		thread = get_locked(task);
	if (thread)
		thread->errands |= BIT(errand);
	if (thread && !thread->work_is_queued) {
		init_task_work(&thread->work, run_errands);
		has_queued_work = true;
		thread->work_is_queued = add_work(task, &thread->work);
		atomic_add(thread->work_is_queued, &works_in_flight);
	}
	if (then && thread && thread->work_is_queued)
		then(task);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

void stp_queue_errand(struct task_struct *task, enum stp_errand errand)
{
	stp_queue_errand_then(task, errand, NULL);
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
	hlist_del_rcu(&thread->link);
	kfree_rcu(thread, rcu);
}

static void on_thread_exit(void *unused, struct task_struct *task)
{
	struct thread_bucket *bucket = bucket_of_thread(task);
	struct stp_thread *thread;
	unsigned long flags;

	raw_spin_lock_irqsave(&bucket->lock, flags);
	thread = find(task);
	if (thread)
		remove_locked(thread);
	raw_spin_unlock_irqrestore(&bucket->lock, flags);
}

/* Last at an exit, so that the families find all in place. */
static struct stp_hook thread_hooks[] = {
	{ "sched_process_exit", on_thread_exit, -2 },
	{},
};

int stp_threads_start(const stp_errand_work *works)
{
	errand_works = works;
	thread_buckets = stp_allocate_table(BIT(THREAD_BUCKET_BITS), sizeof(*thread_buckets));
	if (!thread_buckets)
		return -ENOMEM;
	for (size_t i = 0; i < BIT(THREAD_BUCKET_BITS); i++)
		raw_spin_lock_init(&thread_buckets[i].lock);
	return stp_hook(thread_hooks);
}

void stp_threads_stop(void)
{
	if (!thread_buckets)
		return;
	WRITE_ONCE(is_closing, true);
	stp_for_each_thread(cancel_errands);
	/* Pairs with run_errands(). */
	while (atomic_read_acquire(&works_in_flight))
		msleep(1);
	stp_unhook(thread_hooks);
	stp_wait_for_hooks();
	/* A task may have been preempted in the last instructions of run_errands(). */
	if (has_queued_work)
		synchronize_rcu_tasks();
	synchronize_rcu();
	stp_for_each_thread(remove_locked);
	stp_platform_free(xchg(&thread_buckets, NULL));
}
