// SPDX-License-Identifier: GPL-2.0
/*
 * Functions, statements and marks of user programs. The sites at one instruction share one uprobe,
 * so they run in the script's order. The kernel calls it in the task that hit it, which may sleep.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/uaccess.h>

#include "../compat/tasks.h"
#include "../compat/uprobes.h"
#include "../tasks.h"
#include "../userspace/mappings.h"
#include "../userspace/threads.h"
#include "uprobe_calls.h"

struct site {
	struct stp_uprobe_state state;
	struct inode *inode;
	struct instruction *instruction;
	bool lacks_waypoint; /* The kernel has refused one. */
};

/* A site, at its own instruction or at one of its waypoints. */
struct member {
	struct site *site;
	const struct stp_waypoint *waypoint;
};

struct instruction {
	struct stp_uprobe probe, twin;
	long moves_seen; /* Its breakpoints are right for this many moves between cgroups. */
	struct member *first, *end;
	const struct stp_uprobe_state *only_site; /* If it has no other, and no call is followed. */
	bool follows_calls, is_followed_entry, is_in_goroutine;
	bool is_site_wanted; /* Some site has its own place here, and its condition holds. */
	bool is_armed, is_refused;
};

static struct site *sites; /* One for each of the script's, of any family. */
static struct member *members;
static struct instruction *instructions;
static unsigned int instruction_count;
static bool follows_any_calls;
/* Keeps stp_update_breakpoints() apart from the family's hooks. */
static DEFINE_MUTEX(arming_lock);
static bool is_attached;

#define for_each_member(member, instruction)                                                       \
	for (struct member *member = (instruction)->first; member < (instruction)->end; member++)
#define for_each_instruction(instruction)                                                          \
	for (struct instruction *instruction = instructions;                                       \
	     instruction < instructions + instruction_count; instruction++)

static struct instruction *instruction_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct instruction, probe.consumer);
}

static struct site *site_of(const struct stp_site *site)
{
	return &sites[site - stp_script.sites];
}

static const struct stp_uprobe_state *state_of(const struct stp_site *site)
{
	return &site_of(site)->state;
}

static bool follows_calls(const struct stp_site *site)
{
	return site->uprobe.return_catch ||
	       (site->uprobe.waypoint_count && !site->uprobe.stray_semaphore);
}

static bool is_in_intact_file(const struct instruction *instruction)
{
	return stp_anchor_takes_probes(instruction->first->site->state.site->uprobe.anchor);
}

/* This only spares other processes the breakpoint. Children inherit it whatever is said here. */
static bool stp_uprobe_wants(struct uprobe_consumer *consumer, struct mm_struct *mm)
{
	const struct inode *program = stp_program_of(mm);
	struct task_struct *owner;
	bool is_wanted = false;

	if (!is_in_intact_file(instruction_of(consumer)))
		return false;
	rcu_read_lock();
	owner = stp_owner_of(mm);
	for_each_member(member, instruction_of(consumer))
		is_wanted = is_wanted || !owner ||
			    stp_filter_takes(&member->site->state.filter, owner, program);
	rcu_read_unlock();
	return is_wanted;
}

static bool is_for_current_task(const struct stp_process_filter *filter)
{
	return stp_filter_takes(filter, current,
				filter->program ? stp_program_of(current->mm) : NULL);
}

static __always_inline bool run_handler(const struct stp_site *site, stp_handler handler,
					struct pt_regs *regs, unsigned long address,
					void *entry_data)
{
	bool is_return = site->uprobe.return_catch && handler == site->handler;
	struct stp_hit hit;

	/* A call may have begun in a parent, or before the process became another user's. */
	if (is_return && !is_for_current_task(&site_of(site)->state.filter))
		return false;
	if (stp_images_are_served())
		stp_load_current_images(stp_get_thread(current), false);
	if (!stp_hit_begin(&hit, site,
			   is_return ? _STP_PROBE_HANDLER_URETPROBE : _STP_PROBE_HANDLER_UPROBE,
			   regs))
		return false;
	hit.c->state.code.address = address;
	hit.c->state.code.return_address = is_return ? instruction_pointer(regs) : 0;
	hit.c->entry_data = entry_data;
	stp_hit_run(&hit, handler);
	stp_end_uprobe_hit(&hit);
	return true;
}

/* How often the kernel has raised the site's semaphore in this process, for this script. */
static u16 count_raises(const struct stp_site *site)
{
	u16 count = 0;

	for_each_instruction(instruction)
		count += instruction->probe.semaphore_offset == site->uprobe.semaphore_offset &&
			 instruction->probe.inode == site_of(site)->inode &&
			 instruction->is_armed &&
			 stp_uprobe_wants(&instruction->probe.consumer, current->mm);
	return count;
}

/* The first segment is read-only by now, so the kernel lowers the real semaphore in the end. */
static void adopt_stray_semaphore(const struct stp_site *site, struct pt_regs *regs)
{
	unsigned long address = instruction_pointer(regs) + site->uprobe.waypoints->displacement;
	u16 __user *real = (u16 __user *)address;
	u16 __user *stray = (u16 __user *)(address + site->uprobe.stray_semaphore);
	u16 count, stray_count;

	if (get_user(count, real) || get_user(stray_count, stray))
		return;
	/* The loader clears the stray one if it lies in the padding that lld 18 and later add. */
	stray_count = max(stray_count, count_raises(site));
	if (stray_count > count)
		put_user(stray_count, real);
}

static noinline void visit_members(const struct instruction *instruction, struct pt_regs *regs)
{
	struct stp_visit visit;

	if (instruction->follows_calls)
		stp_begin_visit(&visit, regs, instruction->is_in_goroutine);
	if (instruction->is_followed_entry)
		stp_visit_entry(&visit);
	for_each_member(member, instruction) {
		const struct stp_uprobe_state *state = &member->site->state;
		const struct stp_site *site = state->site;

		if (member->waypoint && member->waypoint->kind == STP_WAYPOINT_INIT) {
			adopt_stray_semaphore(site, regs);
			continue;
		}
		if (!is_for_current_task(&state->filter))
			continue;
		if (member->waypoint)
			stp_pass_waypoint(&visit, state, member->waypoint);
		else if ((!follows_calls(site) || stp_note_call(&visit, state)) &&
			 !site->uprobe.return_catch)
			run_handler(site, site->handler, regs, instruction_pointer(regs), NULL);
	}
	if (instruction->follows_calls)
		stp_end_visit(&visit);
}

static void stp_uprobe_is_hit(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	const struct stp_uprobe_state *state = instruction_of(consumer)->only_site;

	if (!state)
		visit_members(instruction_of(consumer), regs);
	else if (is_for_current_task(&state->filter))
		run_handler(state->site, state->site->handler, regs, instruction_pointer(regs),
			    NULL);
}

/* Attaching */

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

static u64 offset_of(const struct member *member)
{
	return member->waypoint ? member->waypoint->file_offset
				: member->site->state.site->uprobe.file_offset;
}

/* At one instruction the waypoints come last, as they are about what it is going to do. */
static int compare_members(const void *first, const void *second)
{
	const struct member *one = first, *other = second;

	if (one->site->inode != other->site->inode)
		return COMPARE(one->site->inode, other->site->inode);
	if (offset_of(one) != offset_of(other))
		return COMPARE(offset_of(one), offset_of(other));
	return COMPARE(!other->waypoint, !one->waypoint) ?: COMPARE(one->site, other->site);
}

static void add_to_its_instruction(struct member *member)
{
	const struct stp_site *site = member->site->state.site;
	struct instruction *last = instruction_count ? &instructions[instruction_count - 1] : NULL;

	if (!last || last->probe.inode != member->site->inode ||
	    last->probe.offset != offset_of(member)) {
		last = &instructions[instruction_count++];
		last->first = member;
		last->probe.inode = member->site->inode;
		last->probe.offset = offset_of(member);
	}
	last->end = member + 1;
	last->follows_calls |= follows_calls(site);
	last->is_in_goroutine |= site->uprobe.is_in_goroutine;
	follows_any_calls |= follows_calls(site);
	last->only_site = member == last->first && !member->waypoint && !follows_calls(site)
				  ? &member->site->state
				  : NULL;
	if (member->waypoint)
		return;
	member->site->instruction = last;
	last->is_followed_entry |= follows_calls(site);
	if (site->uprobe.semaphore_offset)
		last->probe.semaphore_offset = site->uprobe.semaphore_offset;
}

static int group_sites(void)
{
	const struct stp_site *site;
	struct member *member;
	size_t count = 0;

	stp_for_each_site(site, STP_FAMILY_UPROBE)
		count += 1 + site->uprobe.waypoint_count;
	sites = stp_allocate_table(stp_script.site_count, sizeof(*sites));
	members = stp_allocate_table(count, sizeof(*members));
	instructions = stp_allocate_table(count, sizeof(*instructions));
	if (!sites || !members || !instructions)
		return -ENOMEM;
	member = members;
	stp_for_each_site(site, STP_FAMILY_UPROBE) {
		struct site *own = site_of(site);
		int error = stp_make_filter(&own->state.filter, site, site->uprobe.process,
					    site->uprobe.pid);

		if (error)
			return error;
		own->state.site = site;
		own->inode = stp_anchor_inode(site->uprobe.anchor);
		*member++ = (struct member){ own, NULL };
		for (size_t i = 0; i < site->uprobe.waypoint_count; i++)
			*member++ = (struct member){ own, &site->uprobe.waypoints[i] };
	}
	sort(members, count, sizeof(*members), compare_members, NULL);
	for (member = members; member < members + count; member++)
		add_to_its_instruction(member);
	return 0;
}

static loff_t semaphore_at(const struct inode *inode, loff_t offset)
{
	for_each_instruction(instruction)
		if (instruction->probe.inode == inode && instruction->probe.offset == offset)
			return instruction->probe.semaphore_offset;
	return 0;
}

static void note_conditions(void)
{
	for_each_instruction(instruction) {
		instruction->is_site_wanted = false;
		for_each_member(member, instruction)
			if (!member->waypoint && stp_site_is_wanted(member->site->state.site))
				instruction->is_site_wanted = is_in_intact_file(instruction);
	}
}

/* Waypoints go with their entry: a condition may come to hold between a call and its return. */
static bool is_wanted(const struct instruction *instruction)
{
	for_each_member(member, instruction) {
		const struct instruction *entry = member->site->instruction;

		if (entry->is_site_wanted && !entry->is_refused)
			return true;
	}
	return false;
}

/* Comes between arming and disarming, so that a call is followed only if all its exits are seen. */
static void update_armings(void)
{
	const struct stp_site *site;

	stp_for_each_site(site, STP_FAMILY_UPROBE) {
		struct site *own = site_of(site);
		bool is_whole = own->instruction->is_site_wanted && !own->lacks_waypoint;

		if (own->state.arming % 2 != is_whole)
			WRITE_ONCE(own->state.arming, own->state.arming + 1);
	}
}

static const char *explain(int error)
{
	if (error == -ENOTSUPP || error == -ENOEXEC)
		return "the kernel cannot put a uprobe on that instruction";
	if (error == -EIO)
		return "the kernel cannot probe files on that file system";
	if (error == -EINVAL)
		return "the place is beyond the file's end, or another tracer has it with another "
		       "semaphore";
	return NULL;
}

static int arm(struct instruction *instruction)
{
	int error = stp_uprobe_register(&instruction->probe);

	instruction->is_armed = !error;
	instruction->is_refused = error;
	if (!error)
		return 0;
	for_each_member(member, instruction)
		member->site->lacks_waypoint |= member->waypoint != NULL;
	for_each_member(member, instruction) {
		const struct stp_site *site = member->site->state.site;

		if (!site->uprobe.may_be_refused)
			return stp_refuse_site(site, error, explain(error));
	}
	return 0;
}

static int arm_the_wanted(void)
{
	const struct stp_site *example = NULL;
	unsigned int refused = 0;

	note_conditions();
	for_each_instruction(instruction) {
		int error;

		if (instruction->is_armed || instruction->is_refused || !is_wanted(instruction))
			continue;
		error = stp_attach_is_interrupted() ? -EINTR : arm(instruction);
		if (error)
			return error;
		if (instruction->is_refused && !refused++)
			example = instruction->first->site->state.site;
	}
	update_armings();
	if (refused)
		stp_report_warning("the kernel refused %u of the uprobes that a wildcard matched, "
				   "such as %s",
				   refused, example->point);
	return 0;
}

/* Returns whether there was anything to disarm. */
static bool disarm(bool even_the_wanted)
{
	bool any = false;

	for_each_instruction(instruction) {
		if (!instruction->is_armed || (!even_the_wanted && is_wanted(instruction)))
			continue;
		stp_uprobe_unregister(&instruction->probe);
		instruction->is_armed = false;
		any = true;
		cond_resched();
	}
	return any;
}

static int attach(void)
{
	static const struct stp_landing_client client = { stp_visit_landing, semaphore_at };
	static const struct stp_uprobe_sites for_calls = { run_handler, state_of };
	int error;

	mutex_lock(&arming_lock);
	error = group_sites();
	stp_follow_calls_of(&for_calls);
	if (!error && follows_any_calls) {
		error = stp_calls_start();
		stp_landings_start(&client);
	}
	error = error ?: arm_the_wanted();
	is_attached = !error;
	mutex_unlock(&arming_lock);
	return error;
}

static bool current_process_maps(const struct inode *inode)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *area;

	mmap_read_lock(mm);
	area = find_vma(mm, 0);
	while (area && !(area->vm_file && file_inode(area->vm_file) == inode))
		area = find_vma(mm, area->vm_end);
	mmap_read_unlock(mm);
	return area;
}

/* The process has joined the target cgroup or left it. The kernel asked when it mapped each file.
 */
void stp_update_breakpoints(struct stp_thread *thread)
{
	const struct inode *inode = NULL;
	bool is_mapped = false, any = false;
	int error = 0;
	long moves;

	if (!current->mm || mutex_lock_killable(&arming_lock))
		return;
	moves = stp_count_cgroup_moves();
	for (unsigned int i = 0; is_attached && i < instruction_count; i++) {
		struct instruction *instruction = &instructions[i];

		if (!instruction->is_armed || instruction->moves_seen == moves)
			continue;
		if (inode != instruction->probe.inode) {
			inode = instruction->probe.inode;
			is_mapped = current_process_maps(inode);
		}
		if (!is_mapped)
			continue;
		error = stp_uprobe_reapply(&instruction->probe, &instruction->twin) ?: error;
		instruction->moves_seen = moves;
		any = true;
		cond_resched();
	}
	if (any)
		stp_uprobe_wait();
	mutex_unlock(&arming_lock);
	if (error)
		stp_report_warning("process %d has changed its cgroup, and may lack some probes "
				   "(errno %d)",
				   current->tgid, -error);
}

static void follow_conditions(void)
{
	mutex_lock(&arming_lock);
	if (!arm_the_wanted() && disarm(false))
		stp_uprobe_wait();
	mutex_unlock(&arming_lock);
}

static void detach(void)
{
	mutex_lock(&arming_lock);
	is_attached = false;
	disarm(true);
	mutex_unlock(&arming_lock);
	stp_landings_stop();
	stp_calls_stop();
}

static void release(void)
{
	stp_wait_for_rcu();
	stp_calls_release();
	stp_platform_free(sites);
	stp_platform_free(instructions);
	stp_platform_free(members);
}

const struct stp_family_ops stp_uprobe_family = {
	.attach = attach,
	.conditions_changed = follow_conditions,
	.detach = detach,
	.wait = stp_uprobe_wait,
	.release = release,
};
