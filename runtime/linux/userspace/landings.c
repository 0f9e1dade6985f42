// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../compat/files.h"
#include "../compat/library.h"
#include "../compat/tasks.h"
#include "../compat/timers.h"
#include "../compat/uprobes.h"
#include "abi/processor.h"
#include "landings.h"
#include "programs.h"
#include "threads.h"
#include STP_ARCH_FILE(user_calls.h)

#define MAX_LANDINGS 32768
#define SWEEP_INTERVAL HZ

/* What a return address is known by in every process. */
struct place {
	struct file *file;
	loff_t offset;
	unsigned int padding; /* Bytes that do nothing, before the instruction to stop at. */
	bool has_breakpoint;
};

struct landing {
	struct stp_uprobe probe;
	struct hlist_node link;
	struct file *file;
	/* The file's. With other contents, the place means nothing. */
	struct timespec64 change_time;
	unsigned int padding;
	enum stp_landing_kind kind;
	/* A process can forge a return address, so its word counts only for its own user. */
	kuid_t user;
	const struct stp_process_filter *filter;
	bool is_armed;
	bool is_unreachable; /* Only a trap is there, as after a call that never returns. */
};

static const struct stp_landing_client *client;
/* A change takes both locks. Handlers take only the second. */
static DEFINE_MUTEX(change_lock);
static DEFINE_SPINLOCK(table_lock);
static DEFINE_HASHTABLE(landings, 10);
static HLIST_HEAD(retired);
static unsigned int landing_count;
static bool is_open;
/* The task that is unregistering a landing's twin, whose breakpoints are to stay. */
static struct task_struct *keeper;

static void sweep(struct work_struct *work);
static DECLARE_DELAYED_WORK(sweeper, sweep);

static struct landing *landing_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct landing, probe.consumer);
}

static bool is_outdated(const struct landing *landing)
{
	struct timespec64 now = inode_get_ctime(landing->probe.inode);

	return !timespec64_equal(&now, &landing->change_time);
}

static bool stp_uprobe_wants(struct uprobe_consumer *consumer, struct mm_struct *mm)
{
	const struct landing *landing = landing_of(consumer);
	const struct inode *program = stp_program_of(mm);
	struct task_struct *task;
	bool is_wanted;

	if (READ_ONCE(keeper) == current)
		return true;
	if (is_outdated(landing))
		return false;
	rcu_read_lock();
	task = mm == current->mm ? current : stp_owner_of(mm);
	is_wanted = task && uid_eq(__task_cred(task)->euid, landing->user) &&
		    stp_filter_takes(landing->filter, task, program);
	rcu_read_unlock();
	return is_wanted;
}

static void stp_uprobe_is_hit(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const struct landing *landing = landing_of(consumer);

	client->on_landing(landing->kind, instruction_pointer(regs) - landing->padding, regs);
}

/* Places */

enum finding {
	PLACE_FOUND,
	PLACE_NEVER_REACHED,
	PLACE_UNUSABLE
};

static enum finding read_code(unsigned long address, struct place *place)
{
	u8 code[STP_HAZARD_BYTES];
	unsigned int padding;

	place->padding = 0;
	do {
		const void __user *start = (const void __user *)(address + place->padding);

		if (copy_from_user(code, start, sizeof(code)) == sizeof(code))
			return PLACE_UNUSABLE;
		padding = stp_refused_padding(code);
		place->padding += padding;
	} while (padding && place->padding < PAGE_SIZE);
	place->has_breakpoint = stp_is_breakpoint(code);
	if (stp_is_dead_end(code))
		return PLACE_NEVER_REACHED;
	return stp_must_not_probe(task_pt_regs(current), code) ? PLACE_UNUSABLE : PLACE_FOUND;
}

/* If it is found, fput() is due. */
static enum finding find_place(unsigned long address, struct place *place)
{
	enum finding finding = read_code(address, place);
	struct vm_area_struct *area;

	if (finding != PLACE_FOUND)
		return finding;
	address += place->padding;
	if (mmap_read_lock_killable(current->mm))
		return PLACE_UNUSABLE;
	area = vma_lookup(current->mm, address);
	if (area && area->vm_file &&
	    (area->vm_flags & (VM_EXEC | VM_WRITE | VM_MAYSHARE | VM_HUGETLB)) == VM_EXEC) {
		place->file = get_file(area->vm_file);
		place->offset = ((loff_t)area->vm_pgoff << PAGE_SHIFT) + (address - area->vm_start);
	} else {
		finding = PLACE_UNUSABLE;
	}
	mmap_read_unlock(current->mm);
	return finding;
}

/* With either lock. */
static struct landing *find_landing(const struct place *place, enum stp_landing_kind kind)
{
	struct landing *landing;

	hash_for_each_possible(landings, landing, link, place->offset)
		if (landing->probe.inode == file_inode(place->file) &&
		    landing->probe.offset == place->offset && landing->padding == place->padding &&
		    landing->kind == kind && uid_eq(landing->user, current_euid()))
			return landing;
	return NULL;
}

static bool is_watching(const struct landing *landing, const struct place *place)
{
	return place->has_breakpoint && (landing->is_armed || landing->is_unreachable);
}

static bool is_watched(const struct place *place, enum stp_landing_kind kind)
{
	const struct landing *landing;
	bool is_there;

	spin_lock(&table_lock);
	landing = find_landing(place, kind);
	is_there = landing && is_watching(landing, place);
	spin_unlock(&table_lock);
	return is_there;
}

static bool has_landing(const struct stp_awaited_return *awaited)
{
	struct place place;
	enum finding finding = find_place(awaited->address, &place);
	bool is_there;

	if (finding != PLACE_FOUND)
		return finding == PLACE_NEVER_REACHED;
	is_there = is_watched(&place, awaited->kind);
	fput(place.file);
	return is_there;
}

bool stp_ask_for_landing(const struct stp_awaited_return *awaited)
{
	struct stp_thread *thread;

	if (has_landing(awaited))
		return true;
	/* Making one takes the locks that the kernel holds around a uprobe's handler. */
	thread = stp_get_thread(current);
	if (thread) {
		thread->awaited_return = *awaited;
		stp_queue_errand(current, STP_ERRAND_AWAIT_RETURN);
	}
	return false;
}

/* Making and removing. All of this is under change_lock. */

static struct landing *new_landing(const struct place *place,
				   const struct stp_awaited_return *awaited)
{
	struct landing *landing = NULL;

	if (landing_count < MAX_LANDINGS)
		landing = kzalloc(sizeof(*landing), GFP_KERNEL | __GFP_NOWARN);
	if (!landing)
		return NULL;
	landing->file = get_file(place->file);
	landing->probe.inode = file_inode(place->file);
	landing->probe.offset = place->offset;
	landing->probe.semaphore_offset = client->semaphore_at(landing->probe.inode, place->offset);
	landing->change_time = inode_get_ctime(landing->probe.inode);
	landing->padding = place->padding;
	landing->kind = awaited->kind;
	landing->user = current_euid();
	landing->filter = awaited->filter;
	landing_count++;
	queue_delayed_work(system_dfl_wq, &sweeper, SWEEP_INTERVAL);
	return landing;
}

static void retire_landing(struct landing *landing)
{
	if (landing->is_armed)
		stp_uprobe_unregister(&landing->probe);
	hlist_add_head(&landing->link, &retired);
	landing_count--;
}

static void unlist_and_retire(struct landing *landing)
{
	spin_lock(&table_lock);
	hash_del(&landing->link);
	spin_unlock(&table_lock);
	retire_landing(landing);
}

static bool add_locked(const struct place *place, const struct stp_awaited_return *awaited)
{
	struct landing *known = find_landing(place, awaited->kind), *landing;
	int error;

	if (known && is_watching(known, place))
		return true;
	if (known && is_outdated(known)) {
		unlist_and_retire(known);
		known = NULL;
	}
	landing = known && !known->is_armed ? NULL : new_landing(place, awaited);
	if (!landing)
		return false;
	error = stp_uprobe_register(&landing->probe);
	landing->is_armed = !error;
	landing->is_unreachable = error == -ENOTSUPP && place->has_breakpoint;
	if (known || error == -ENOMEM || error == -EINTR || fatal_signal_pending(current)) {
		/* A process that the first passed over needs a twin only for its breakpoint. */
		WRITE_ONCE(keeper, current);
		retire_landing(landing);
		WRITE_ONCE(keeper, NULL);
	} else {
		/* A refusal is remembered too, since asking takes long. */
		spin_lock(&table_lock);
		hash_add(landings, &landing->link, place->offset);
		spin_unlock(&table_lock);
	}
	return landing->is_armed || landing->is_unreachable;
}

static bool arm_landing(const struct stp_awaited_return *awaited)
{
	struct place place;
	bool is_armed = false;

	/* Reading the code may wait for its file, so it comes before the lock. */
	if (find_place(awaited->address, &place) != PLACE_FOUND)
		return false;
	if (!mutex_lock_killable(&change_lock)) {
		is_armed = is_open && add_locked(&place, awaited);
		mutex_unlock(&change_lock);
	}
	fput(place.file);
	return is_armed;
}

void stp_await_return(struct stp_thread *thread)
{
	/* A thread that has been killed will not return, so nothing is missed. */
	if (!arm_landing(&thread->awaited_return) && !fatal_signal_pending(current))
		return;
	/* The table of calls goes once a grace period has passed since the script stopped. */
	rcu_read_lock();
	if (stp_session_is_running())
		stp_mark_slot_watched(thread->awaited_return.slot);
	rcu_read_unlock();
}

static void sweep(struct work_struct *work)
{
	struct landing *landing;
	struct hlist_node *next;
	HLIST_HEAD(leaving);
	unsigned int bucket;

	mutex_lock(&change_lock);
	hash_for_each_safe(landings, bucket, next, landing, link) {
		/* No call returns to a file that is not mapped, and holding it keeps space. */
		if (!is_open || !mapping_mapped(landing->file->f_mapping))
			unlist_and_retire(landing);
		cond_resched();
	}
	hlist_move_list(&retired, &leaving);
	if (landing_count)
		queue_delayed_work(system_dfl_wq, &sweeper, SWEEP_INTERVAL);
	mutex_unlock(&change_lock);

	if (!hlist_empty(&leaving))
		stp_uprobe_wait();
	hlist_for_each_entry_safe(landing, next, &leaving, link) {
		fput(landing->file);
		kfree(landing);
	}
}

void stp_landings_start(const struct stp_landing_client *new_client)
{
	client = new_client;
	is_open = true;
}

void stp_landings_stop(void)
{
	mutex_lock(&change_lock);
	is_open = false;
	mutex_unlock(&change_lock);
	cancel_delayed_work_sync(&sweeper);
	sweep(NULL);
}
