// SPDX-License-Identifier: GPL-2.0
/*
 * Functions, statements and marks of user programs. The sites at one instruction share one uprobe,
 * so they run in the script's order. The kernel calls it in the task that hit it, which may sleep.
 */
#include <linux/slab.h>
#include <linux/sort.h>

#include "../userspace/calls.h"
#include "../userspace/mappings.h"
#include "../userspace/programs.h"
#include "../userspace/uprobe_api.h"

struct member {
	const struct stp_site *site;
	struct inode *inode;
	struct stp_process_filter filter;
};

struct instruction {
	struct stp_uprobe probe;
	struct member *first, *end;
	bool is_armed, is_refused;
};

static struct member *members;
static struct instruction *instructions;
static unsigned int instruction_count;

#define for_each_member(member, instruction)                                                       \
	for (struct member *member = (instruction)->first; member < (instruction)->end; member++)
#define for_each_instruction(instruction)                                                          \
	for (struct instruction *instruction = instructions;                                       \
	     instruction < instructions + instruction_count; instruction++)

static struct instruction *instruction_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct instruction, probe.consumer);
}

/* This only spares other processes the breakpoint. Children inherit it whatever is said here. */
static bool stp_uprobe_wants(struct uprobe_consumer *consumer, struct mm_struct *mm)
{
	const struct inode *program = stp_program_of(mm);
	struct task_struct *owner = NULL;
	bool is_wanted = false;

	rcu_read_lock();
#ifdef CONFIG_MEMCG
	owner = rcu_dereference(mm->owner);
#endif
	for_each_member(member, instruction_of(consumer))
		is_wanted |= !owner || stp_filter_takes(&member->filter, owner, program);
	rcu_read_unlock();
	return is_wanted;
}

static bool is_for_current_task(const struct member *member)
{
	const struct inode *program = member->filter.program ? stp_program_of(current->mm) : NULL;

	return stp_filter_takes(&member->filter, current, program);
}

/* Returns whether the handler ran. */
static bool run(const struct stp_site *site, stp_handler handler, struct pt_regs *regs,
		unsigned long address, struct stp_call *call)
{
	bool is_return = site->uprobe.is_return && handler == site->handler;
	struct stp_hit hit;

	if (stp_images_are_served())
		stp_load_current_images(stp_get_thread(current), false);
	if (!stp_hit_begin(&hit, site,
			   is_return ? _STP_PROBE_HANDLER_URETPROBE : _STP_PROBE_HANDLER_UPROBE,
			   regs))
		return false;
	hit.c->state.code.address = address;
	hit.c->state.code.return_address = is_return ? regs->ip : 0;
	hit.c->entry_data = call ? call->data : NULL;
	stp_hit_run(&hit, handler);
	stp_hit_end(&hit);
	return true;
}

static void save_entry_data(const struct stp_site *site, struct pt_regs *regs)
{
	struct stp_call *call = stp_push_call(site, regs->sp, site->entry_size);

	/* The return finds nothing, and counts the loss. */
	if (call && !run(site, site->entry_handler, regs, regs->ip, call))
		call->owner = NULL;
}

static int on_entry(struct uprobe_consumer *consumer, struct pt_regs *regs)
{
	unsigned long address = regs->ip;

	for_each_member(member, instruction_of(consumer)) {
		const struct stp_site *site = member->site;

		if (!is_for_current_task(member))
			continue;
		if (!site->uprobe.is_return)
			run(site, site->handler, regs, address, NULL);
		else if (current->utask && current->utask->depth >= MAX_URETPROBE_DEPTH)
			stp_count_loss(STP_LOSS_RETURN, site, 1);
		else if (site->entry_handler)
			save_entry_data(site, regs);
	}
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function, struct pt_regs *regs)
{
	for_each_member(member, instruction_of(consumer)) {
		const struct stp_site *site = member->site;
		struct stp_call *call;

		if (!site->uprobe.is_return || !is_for_current_task(member))
			continue;
		call = site->entry_handler ? stp_pop_call(site, regs->sp) : NULL;
		if (call || !site->entry_handler)
			run(site, site->handler, regs, function, call);
		else if (stp_session_is_running())
			stp_count_loss(STP_LOSS_RETURN, site, 1);
		kfree(call);
	}
	return 0;
}

/* Attaching */

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

static int compare_members(const void *first, const void *second)
{
	const struct member *one = first, *other = second;

	return COMPARE(one->inode, other->inode)
		       ?: COMPARE(one->site->uprobe.file_offset, other->site->uprobe.file_offset)
				  ?: COMPARE(one->site, other->site);
}

static void add_to_its_instruction(struct member *member)
{
	const struct stp_uprobe_site *site = &member->site->uprobe;
	struct instruction *last = instruction_count ? &instructions[instruction_count - 1] : NULL;

	if (!last || last->probe.inode != member->inode ||
	    last->probe.offset != site->file_offset) {
		last = &instructions[instruction_count++];
		last->first = member;
		last->probe.inode = member->inode;
		last->probe.offset = site->file_offset;
		last->probe.consumer.handler = on_entry;
	}
	last->end = member + 1;
	if (site->semaphore_offset)
		last->probe.semaphore_offset = site->semaphore_offset;
	if (site->is_return)
		last->probe.consumer.ret_handler = on_return;
}

static int group_sites(void)
{
	unsigned int count = stp_count_sites(STP_FAMILY_UPROBE);
	const struct stp_site *site;
	struct member *member;

	members = stp_allocate_table(count, sizeof(*members));
	instructions = stp_allocate_table(count, sizeof(*instructions));
	if (!members || !instructions)
		return -ENOMEM;
	member = members;
	stp_for_each_site(site, STP_FAMILY_UPROBE) {
		int error = stp_make_filter(&member->filter, site, site->uprobe.process,
					    site->uprobe.pid);

		if (error)
			return error;
		member->site = site;
		member->inode = stp_anchor_inode(site->uprobe.anchor);
		member++;
	}
	sort(members, count, sizeof(*members), compare_members, NULL);
	for (member = members; member < members + count; member++)
		add_to_its_instruction(member);
	return 0;
}

static bool is_wanted(const struct instruction *instruction)
{
	for_each_member(member, instruction)
		if (stp_site_is_wanted(member->site))
			return true;
	return false;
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
	for_each_member(member, instruction)
		if (error && !member->site->uprobe.may_be_refused)
			return stp_refuse_site(member->site, error, explain(error));
	return 0;
}

static int arm_the_wanted(void)
{
	const struct stp_site *example = NULL;
	unsigned int refused = 0;

	for_each_instruction(instruction) {
		int error;

		if (instruction->is_armed || instruction->is_refused || !is_wanted(instruction))
			continue;
		error = stp_attach_is_interrupted() ? -EINTR : arm(instruction);
		if (error)
			return error;
		if (instruction->is_refused && !refused++)
			example = instruction->first->site;
	}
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
	return group_sites() ?: arm_the_wanted();
}

static void follow_conditions(void)
{
	arm_the_wanted();
	if (disarm(false))
		stp_uprobe_wait();
}

static void detach(void)
{
	disarm(true);
}

static void wait(void)
{
	stp_uprobe_wait();
}

static void release(void)
{
	stp_platform_free(instructions);
	stp_platform_free(members);
}

const struct stp_family_ops stp_uprobe_family = {
	.attach = attach,
	.conditions_changed = follow_conditions,
	.detach = detach,
	.wait = wait,
	.release = release,
};
