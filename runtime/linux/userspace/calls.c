// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../compat/library.h"
#include "../family.h"
#include "../hooks.h"
#include "calls.h"

#define BUCKET_BITS 6
#define MAX_PROCESS_BYTES SZ_32M
#define MAX_BYTES SZ_128M
/* What the others have taken does not keep a process from having this much. */
#define ASSURED_PROCESS_BYTES SZ_16K
/* Beyond this a child gets only the calls of the thread that forked, and no other's coroutines. */
#define MAX_BYTES_INHERITED_WHOLE SZ_256K

/* Made at its first call, and freed when it exits or runs another program. */
struct process {
	struct hlist_node link;
	pid_t id;
	struct rb_root slots;
	struct list_head oldest_first;
	long bytes;
};

/* The lock also covers the processes' calls. */
static struct bucket {
	spinlock_t lock;
	struct hlist_head processes;
} * buckets;

static atomic_long_t total_bytes;

static size_t bytes_of(const struct stp_site *site)
{
	return sizeof(struct stp_call) + site->entry_size;
}

struct stp_call *stp_new_call(const struct stp_site *site)
{
	struct stp_call *call = kzalloc(bytes_of(site), GFP_KERNEL | __GFP_NOWARN);

	if (call) {
		call->site = site;
		call->thread = current->pid;
	}
	return call;
}

struct stp_call *stp_forget_call(struct stp_call *call)
{
	struct stp_call *next = call->next;

	if (call->is_unwatched)
		stp_count_loss(STP_LOSS_USER_RETURN, call->site, 1);
	kfree(call);
	return next;
}

void stp_mark_watched(struct stp_call *calls)
{
	for (struct stp_call *call = calls; call; call = call->next)
		call->is_unwatched = false;
}

static void forget_all(struct stp_call *calls)
{
	while (calls)
		calls = stp_forget_call(calls);
}

static void miss_all(struct stp_call *calls)
{
	for (struct stp_call *call = calls; call; call = call->next)
		call->is_unwatched = true;
	forget_all(calls);
}

/* The slots of a process */

static struct stp_call *call_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct stp_call, by_slot);
}

static int compare_slot(const void *key, const struct rb_node *node)
{
	const struct stp_slot *one = key, *other = &call_of(node)->slot;

	if (one->goroutine != other->goroutine)
		return one->goroutine < other->goroutine ? -1 : 1;
	return (one->position > other->position) - (one->position < other->position);
}

static int compare_calls(struct rb_node *one, const struct rb_node *other)
{
	return compare_slot(&call_of(one)->slot, other);
}

static void charge(struct process *process, const struct stp_call *calls, int sign)
{
	long bytes = 0;

	for (const struct stp_call *call = calls; call; call = call->next)
		bytes += bytes_of(call->site);
	process->bytes += sign * bytes;
	atomic_long_add(sign * bytes, &total_bytes);
}

static struct stp_call *take_out(struct process *process, struct stp_call *calls)
{
	rb_erase(&calls->by_slot, &process->slots);
	list_del(&calls->by_age);
	charge(process, calls, -1);
	return calls;
}

static struct stp_call *take_oldest(struct process *process)
{
	return take_out(process, list_first_entry(&process->oldest_first, struct stp_call, by_age));
}

static bool has_too_many(const struct process *process)
{
	return process->bytes > MAX_PROCESS_BYTES || (process->bytes > ASSURED_PROCESS_BYTES &&
						      atomic_long_read(&total_bytes) > MAX_BYTES);
}

static void put_in(struct process *process, struct stp_call *calls)
{
	if (rb_find_add(&calls->by_slot, &process->slots, compare_calls)) {
		miss_all(calls);
		return;
	}
	list_add_tail(&calls->by_age, &process->oldest_first);
	charge(process, calls, 1);
}

/* Processes */

static struct bucket *bucket_of(pid_t id)
{
	return &buckets[hash_32(id, BUCKET_BITS)];
}

static struct process *find_locked(pid_t id)
{
	struct process *process;

	hlist_for_each_entry(process, &bucket_of(id)->processes, link)
		if (process->id == id)
			return process;
	return NULL;
}

static struct process *new_process(pid_t id, gfp_t flags)
{
	struct process *process = kzalloc(sizeof(*process), flags | __GFP_NOWARN);

	if (process) {
		process->id = id;
		INIT_LIST_HEAD(&process->oldest_first);
	}
	return process;
}

static void free_process(struct process *process)
{
	while (process && !list_empty(&process->oldest_first))
		forget_all(take_oldest(process));
	kfree(process);
}

/* Another thread may have been first. */
static void add_process(struct process *process)
{
	struct bucket *bucket = bucket_of(process->id);
	bool is_new;

	spin_lock(&bucket->lock);
	is_new = !find_locked(process->id);
	if (is_new)
		hlist_add_head(&process->link, &bucket->processes);
	spin_unlock(&bucket->lock);
	if (!is_new)
		free_process(process);
}

static void remove_process(pid_t id)
{
	struct process *process;

	spin_lock(&bucket_of(id)->lock);
	process = find_locked(id);
	if (process)
		hlist_del(&process->link);
	spin_unlock(&bucket_of(id)->lock);
	free_process(process);
}

/* unlock_current() is due even if it gives NULL. */
static struct process *lock_current(void)
{
	spin_lock(&bucket_of(current->tgid)->lock);
	return find_locked(current->tgid);
}

static void unlock_current(void)
{
	spin_unlock(&bucket_of(current->tgid)->lock);
}

static struct rb_node *find_slot(struct process *process, struct stp_slot slot)
{
	return process ? rb_find(&slot, &process->slots, compare_slot) : NULL;
}

struct stp_call *stp_take_calls(struct stp_slot slot)
{
	struct process *process = lock_current();
	struct rb_node *node = find_slot(process, slot);
	struct stp_call *calls = node ? take_out(process, call_of(node)) : NULL;

	unlock_current();
	return calls;
}

void stp_mark_slot_watched(struct stp_slot slot)
{
	stp_mark_watched(call_of(find_slot(lock_current(), slot)));
	unlock_current();
}

void stp_keep_calls(struct stp_slot slot, struct stp_call *calls)
{
	struct process *process;

	if (!calls)
		return;
	calls->slot = slot;
	process = lock_current();
	if (!process) {
		unlock_current();
		process = new_process(current->tgid, GFP_KERNEL);
		if (process)
			add_process(process);
		process = lock_current();
	}
	if (process)
		put_in(process, calls);
	else
		miss_all(calls);
	while (process && has_too_many(process))
		miss_all(take_oldest(process));
	unlock_current();
}

static struct stp_call *first_call_from(const struct process *process, struct stp_slot slot)
{
	struct rb_node *node = process->slots.rb_node, *found = NULL;

	while (node) {
		if (compare_slot(&slot, node) <= 0) {
			found = node;
			node = node->rb_left;
		} else {
			node = node->rb_right;
		}
	}
	return call_of(found);
}

void stp_forget_departed_calls(unsigned long start, unsigned long end)
{
	struct process *process = lock_current();
	struct stp_call *calls =
		process ? first_call_from(process, (struct stp_slot){ .position = start }) : NULL;

	while (calls && !calls->slot.goroutine && calls->slot.position < end) {
		struct stp_call *above = call_of(rb_next(&calls->by_slot));

		if (calls->has_left || calls->next)
			forget_all(take_out(process, calls));
		calls = above;
	}
	unlock_current();
}

/* The life of a process */

static void inherit(struct process *heir, const struct stp_call *calls)
{
	struct stp_call *first = NULL, **end = &first;

	for (const struct stp_call *call = calls; call; call = call->next) {
		struct stp_call *copy = NULL;

		if (!has_too_many(heir))
			copy = kmemdup(call, bytes_of(call->site), GFP_ATOMIC | __GFP_NOWARN);
		if (!copy) {
			stp_count_loss(STP_LOSS_USER_RETURN, call->site, 1);
			continue;
		}
		if (copy->thread == current->pid)
			copy->thread = heir->id;
		copy->slot = calls->slot;
		copy->next = NULL;
		*end = copy;
		end = &copy->next;
	}
	if (first)
		put_in(heir, first);
}

/* The child returns from the calls that its parent is in. After vfork() both do, from one stack. */
static void on_fork(void *unused, struct task_struct *parent, struct task_struct *child)
{
	struct process *process, *heir;
	struct stp_call *calls;

	if (!thread_group_leader(child))
		return;
	process = lock_current();
	heir = process && process->bytes ? new_process(child->tgid, GFP_ATOMIC) : NULL;
	if (heir) {
		list_for_each_entry(calls, &process->oldest_first, by_age)
			if (calls->thread == current->pid ||
			    process->bytes <= MAX_BYTES_INHERITED_WHOLE)
				inherit(heir, calls);
	}
	unlock_current();
	if (heir)
		add_process(heir);
}

static void on_exec(void *unused, struct task_struct *task, pid_t old_id,
		    struct linux_binprm *program)
{
	remove_process(task->tgid);
}

static void on_exit(void *unused, struct task_struct *task)
{
	if (!atomic_read(&task->signal->live))
		remove_process(task->tgid);
}

static struct stp_hook hooks[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
	{ "sched_process_fork", on_fork },
	{},
};

int stp_calls_start(void)
{
	buckets = stp_allocate_table(BIT(BUCKET_BITS), sizeof(*buckets));
	if (!buckets)
		return -ENOMEM;
	for (size_t i = 0; i < BIT(BUCKET_BITS); i++)
		spin_lock_init(&buckets[i].lock);
	return stp_hook(hooks);
}

void stp_calls_stop(void)
{
	stp_unhook(hooks);
}

void stp_calls_release(void)
{
	for (size_t i = 0; buckets && i < BIT(BUCKET_BITS); i++) {
		struct process *process;
		struct hlist_node *next;

		hlist_for_each_entry_safe(process, next, &buckets[i].processes, link) {
			free_process(process);
			cond_resched();
		}
	}
	stp_platform_free(xchg(&buckets, NULL));
}
