// SPDX-License-Identifier: GPL-2.0
#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>

#include "../tasks.h"
#include "../compat/parts.h"
#include "core/native.h"
#include "image_requests.h"
#include "mappings.h"
#include "programs.h"
#include "remembered.h"
#include "threads.h"
#include STP_ARCH_FILE(user_thread.h)

/* Each deferred unlock is an interrupt, which may itself hit a probe that wants a stack. */
#define DEFERRED_UNLOCKS_PER_JIFFY 8
/* A thread waits no longer for tables, however many files staprun has to do before its own. */
#define PATIENCE (10 * HZ)

/*
 * Releasing a lock can wake a task, which a handler must not do: the task's CPU may be in the
 * scheduler, waiting for one of the script's locks. An interrupt does it afterwards.
 */
struct deferred_unlock {
	struct irq_work work;
	struct mm_struct *held;
	unsigned long jiffy;
	unsigned int used; /* In that jiffy. */
};

static struct deferred_unlock *unlocks;

static void unlock_now(struct irq_work *work)
{
	struct mm_struct *mm = xchg(&container_of(work, struct deferred_unlock, work)->held, NULL);

	if (mm)
		up_read_non_owner(&mm->mmap_lock);
}

int stp_mappings_create(void)
{
	int error = stp_remembered_create();

	if (error)
		return error;
	unlocks = stp_allocate_table(nr_cpu_ids, sizeof(*unlocks));
	for (unsigned int cpu = 0; unlocks && cpu < nr_cpu_ids; cpu++)
		init_irq_work(&unlocks[cpu].work, unlock_now);
	return unlocks ? 0 : -ENOMEM;
}

void stp_mappings_destroy(void)
{
	for (unsigned int cpu = 0; unlocks && cpu < nr_cpu_ids; cpu++)
		irq_work_sync(&unlocks[cpu].work);
	stp_platform_free(unlocks);
	stp_remembered_destroy();
}

static struct mm_struct *current_user_mm(void)
{
	return unlocks && !(current->flags & PF_KTHREAD) ? current->mm : NULL;
}

/* No other handler runs beside a begin or end probe. */
static bool may_wake_tasks(const struct stp_context *c)
{
	return c->probe_type == _STP_PROBE_HANDLER_BEEN;
}

/* Then the hit is not one that the last deferred unlock caused. */
static bool came_from_user_space(const struct stp_context *c)
{
	return c->regs && user_mode(c->regs) && !in_nmi();
}

static bool is_uprobe(const struct stp_context *c)
{
	return c->probe_type == _STP_PROBE_HANDLER_UPROBE ||
	       c->probe_type == _STP_PROBE_HANDLER_URETPROBE;
}

static bool may_defer_unlock(const struct stp_context *c, struct deferred_unlock *unlock)
{
	if (came_from_user_space(c))
		return true;
	if (unlock->jiffy != jiffies) {
		unlock->jiffy = jiffies;
		unlock->used = 0;
	}
	return ++unlock->used <= DEFERRED_UNLOCKS_PER_JIFFY;
}

static bool try_lock(struct stp_context *c, struct mm_struct *mm)
{
	struct deferred_unlock *unlock = &unlocks[raw_smp_processor_id()];

	if (may_wake_tasks(c))
		return down_read_trylock(&mm->mmap_lock);
	/* Interrupts are off, so a lock that awaits its release is good until the handler ends. */
	if (unlock->held == mm)
		rwsem_acquire_read(&mm->mmap_lock.dep_map, 0, 1, _RET_IP_);
	if (unlock->held)
		return unlock->held == mm;
	if (!may_defer_unlock(c, unlock) || !down_read_trylock(&mm->mmap_lock))
		return false;
	unlock->held = mm;
	if (!is_uprobe(c))
		irq_work_queue(&unlock->work);
	return true;
}

void stp_end_uprobe_hit(struct stp_hit *hit)
{
	struct deferred_unlock *unlock = &unlocks[raw_smp_processor_id()];
	struct mm_struct *mm = unlock->held;

	if (mm)
		unlock->held = NULL;
	stp_hit_end(hit);
	if (mm)
		up_read_non_owner(&mm->mmap_lock);
}

/* To lockdep, a lock whose release is deferred has no owner from here on. */
static void unlock(struct stp_context *c, struct mm_struct *mm)
{
	if (may_wake_tasks(c))
		up_read(&mm->mmap_lock);
	else
		rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
}

/* staprun sends the tables of its own, and a 32-bit program has another. */
static bool is_known_vdso(const struct vm_area_struct *area)
{
	return area->vm_start == (unsigned long)area->vm_mm->context.vdso &&
	       !stp_user_is_narrow(task_pt_regs(current));
}

/* The data of a program or library counts, but not a file that is mapped as shared memory. */
static bool describe(struct vm_area_struct *area, struct stp_mapping *mapping)
{
	bool is_code = area->vm_file && area->vm_flags & VM_EXEC;
	struct stp_image *image = NULL;

	if (is_code || (area->vm_file && !(area->vm_flags & VM_MAYSHARE)))
		image = stp_image_of(area->vm_file);
	else if (is_known_vdso(area))
		image = stp_vdso_image();
	if (!image)
		return false;
	*mapping = (struct stp_mapping){ area->vm_start, area->vm_end,
					 area->vm_file ? (u64)area->vm_pgoff << PAGE_SHIFT : 0,
					 image };
	stp_remember(mapping, is_code ? file_inode(area->vm_file) : NULL);
	return true;
}

static noinline bool describe_generated_code(struct vm_area_struct *area, unsigned long address,
					     struct stp_mapping *mapping)
{
	unsigned long window = ALIGN_DOWN(address, STP_GENERATED_WINDOW);
	unsigned long start = max(area->vm_start, window);
	struct stp_image *image = NULL;

	if (area->vm_flags & VM_EXEC && vma_is_anonymous(area) && stp_images_are_served())
		image = stp_generated_image(window);
	if (!image)
		return false;
	*mapping = (struct stp_mapping){ start,
					 min_t(u64, area->vm_end, window + STP_GENERATED_WINDOW),
					 start - window, image };
	stp_remember(mapping, NULL);
	return true;
}

/* Then a mapping that is remembered is trusted, which spares a busy probe an interrupt each hit. */
static bool has_just_deferred_unlock(const struct stp_context *c)
{
	const struct deferred_unlock *unlock = &unlocks[raw_smp_processor_id()];

	return !may_wake_tasks(c) && !came_from_user_space(c) && !unlock->held &&
	       unlock->jiffy == jiffies;
}

bool stp_find_mapping(struct stp_context *c, unsigned long address, struct stp_mapping *mapping)
{
	struct mm_struct *mm = current_user_mm();
	struct vm_area_struct *area;
	bool found;

	if (stp_mapping_holds(mapping, address))
		return true;
	if (mm && has_just_deferred_unlock(c) && stp_recall(current->tgid, address, mapping))
		return true;
	if (!mm || !try_lock(c, mm))
		return stp_recall(current->tgid, address, mapping);
	area = find_vma(mm, address);
	found = area && area->vm_start <= address &&
		(describe(area, mapping) || describe_generated_code(area, address, mapping));
	unlock(c, mm);
	return found;
}

static bool runs_in_no_particular_process(const struct stp_context *c)
{
	/* A timer that has looked at the interrupted thread's stack is interested in that process.
	 */
	bool looked_at_thread = c->cached & STP_CACHED_MAPPINGS;

	return c->probe_type == _STP_PROBE_HANDLER_BEEN ||
	       c->probe_type == _STP_PROBE_HANDLER_PROCFS ||
	       (!looked_at_thread && (c->probe_type == _STP_PROBE_HANDLER_TIMER ||
				      c->probe_type == _STP_PROBE_HANDLER_HRTIMER));
}

bool stp_find_any_mapping(struct stp_context *c, unsigned long address, struct stp_mapping *mapping)
{
	if (stp_mapping_holds(mapping, address))
		return true;
	if (runs_in_no_particular_process(c) && stp_recall_from_any_process(address, mapping))
		return true;
	return stp_find_mapping(c, address, mapping);
}

/* Load bias */

static bool find_code_of(struct stp_context *c, const struct inode *inode,
			 struct stp_mapping *mapping)
{
	struct mm_struct *mm = current_user_mm();
	struct vm_area_struct *area;
	bool found;

	if (!mm || !try_lock(c, mm))
		return mm && stp_recall_code_of(inode, mapping);
	for (area = find_vma(mm, 0); area; area = find_vma(mm, area->vm_end))
		if (area->vm_flags & VM_EXEC && area->vm_file && file_inode(area->vm_file) == inode)
			break;
	found = area && describe(area, mapping);
	unlock(c, mm);
	return found;
}

stp_s64 stp_program_bias(struct stp_context *c, const struct stp_anchor *anchor)
{
	const struct stp_site *site = c->site;
	struct stp_mapping code;

	if (site->family == STP_FAMILY_UPROBE && site->uprobe.anchor == anchor)
		return c->state.code.address - site->uprobe.address;
	if (stp_anchor_is_overwritten(anchor)) {
		stp_fail(c, "%s has been overwritten; translate the script again", anchor->image);
		return 0;
	}
	if (find_code_of(c, stp_anchor_inode(anchor), &code))
		return code.start - code.file_offset - anchor->text_delta;
	stp_fail(c, "%s is not mapped in the current process (%d)", anchor->image, current->tgid);
	return 0;
}

/* Loading ahead of need */

/* Returns whether any tables are still to come. */
static bool remember_all_code(struct mm_struct *mm)
{
	struct stp_mapping mapping;
	bool is_awaited = false;

	if (down_read_killable(&mm->mmap_lock))
		return false;
	for (struct vm_area_struct *area = find_vma(mm, 0); area;
	     area = find_vma(mm, area->vm_end)) {
		rcu_read_lock();
		/* Pairs with stp_set_image_tables(): the tables come with it. */
		if (area->vm_flags & VM_EXEC && describe(area, &mapping))
			is_awaited |= !smp_load_acquire(&mapping.image->is_settled);
		rcu_read_unlock();
	}
	up_read(&mm->mmap_lock);
	return is_awaited;
}

/* Changes when the process maps code, and when tables that it lacks may have become available. */
static unsigned long stamp_of(const struct mm_struct *mm)
{
	u64 stamp = stp_mix(stp_mix(0, READ_ONCE(mm->exec_vm)), current->self_exec_id);

	return stp_mix(stp_mix(stamp, stp_images_epoch()), stp_image_server_is_well());
}

void stp_load_current_images(struct stp_thread *thread, bool is_forced)
{
	struct mm_struct *mm = current_user_mm();
	unsigned long deadline = jiffies + PATIENCE, stamp;

	if (!mm || !thread)
		return;
	stamp = stamp_of(mm);
	if (!is_forced && stamp == thread->mappings_stamp)
		return;
	thread->mappings_stamp = stamp;
	while (remember_all_code(mm) && stp_image_server_is_well() && stp_session_is_running() &&
	       time_before(jiffies, deadline) && !fatal_signal_pending(current)) {
		stp_wake_image_server();
		schedule_timeout_killable(1);
	}
}

/* The kernel has no tracepoint for a new mapping, but it tells perf of each one. */
static int on_new_mapping(struct kprobe *probe, struct pt_regs *regs)
{
	const struct vm_area_struct *area = (void *)regs_get_kernel_argument(regs, 0);

	if (area->vm_flags & VM_EXEC && area->vm_file && stp_is_in_target_set(current) &&
	    current->tgid != stp_session.controller)
		stp_queue_errand(current, STP_ERRAND_LOAD_IMAGES);
	return 0;
}

static struct kprobe mapping_probe = { .symbol_name = "perf_event_mmap",
				       .pre_handler = on_new_mapping };
static bool is_following;

/* Without the kprobe, tables come a moment after the first stack that lacks them. */
void stp_follow_target_mappings(void)
{
	is_following = STP_HAS_KPROBE_PART && !register_kprobe(&mapping_probe);
}

void stp_stop_following_mappings(void)
{
	if (STP_HAS_KPROBE_PART && is_following)
		unregister_kprobe(&mapping_probe);
	is_following = false;
}
