// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "remembered.h"

/* The target has a slot to itself. Other processes evict each other. */
#define SHARED_SLOTS 251
#define MAPPINGS_PER_PROCESS 48
#define MAPPINGS_OF_TARGET 1024

struct entry {
	struct stp_mapping mapping;
	bool is_code;
};

struct process {
	u32 version; /* Odd while it is being changed. */
	pid_t pid;
	u32 capacity, count, next_victim;
	struct entry *entries;
};

static struct process *processes;
static struct entry *entries;

int stp_remembered_create(void)
{

	entries = stp_platform_allocate((SHARED_SLOTS * MAPPINGS_PER_PROCESS + MAPPINGS_OF_TARGET) *
					sizeof(*entries));
	processes = entries ? stp_allocate_table(SHARED_SLOTS + 1, sizeof(*processes)) : NULL;
	for (int slot = 0; processes && slot <= SHARED_SLOTS; slot++) {
		processes[slot].entries = entries + slot * MAPPINGS_PER_PROCESS;
		processes[slot].capacity =
			slot < SHARED_SLOTS ? MAPPINGS_PER_PROCESS : MAPPINGS_OF_TARGET;
	}
	return processes ? 0 : -ENOMEM;
}

void stp_remembered_destroy(void)
{
	stp_platform_free(processes);
	stp_platform_free(entries);
}

static struct process *slot_of(pid_t pid)
{
	return &processes[pid == stp_session.target ? SHARED_SLOTS : pid % SHARED_SLOTS];
}

/* By `inode` if that is not NULL, and otherwise by `address`. */
static bool search(const struct process *process, pid_t pid, unsigned long address,
		   const struct inode *inode, struct stp_mapping *result)
{
	u32 version = smp_load_acquire(&process->version);
	u32 count = process->pid == pid && version % 2 == 0 ? smp_load_acquire(&process->count) : 0;

	for (u32 i = 0; i < count; i++) {
		struct entry entry = process->entries[i];

		if (inode ? !entry.is_code || entry.mapping.image->inode != inode
			  : !stp_mapping_holds(&entry.mapping, address))
			continue;
		smp_rmb();
		if (READ_ONCE(process->version) != version)
			return false;
		*result = entry.mapping;
		return true;
	}
	return false;
}

static bool is_same_place(const struct stp_mapping *one, const struct stp_mapping *other)
{
	return one->image == other->image &&
	       one->start - one->file_offset == other->start - other->file_offset;
}

static void add(struct process *process, const struct entry *entry)
{
	u32 kept = 0;

	for (u32 i = 0; i < process->count && process->pid == current->tgid; i++) {
		const struct stp_mapping *old = &process->entries[i].mapping;

		if (old->end <= entry->mapping.start || old->start >= entry->mapping.end)
			process->entries[kept++] = process->entries[i];
	}
	process->pid = current->tgid;
	process->entries[kept < process->capacity ? kept++ : process->next_victim++ % kept] =
		*entry;
	smp_store_release(&process->count, kept);
}

void stp_remember(const struct stp_mapping *mapping, bool is_code)
{
	struct process *process = slot_of(current->tgid);
	struct stp_mapping known;
	u32 version;

	if (search(process, current->tgid, mapping->start, NULL, &known) &&
	    known.end == mapping->end && is_same_place(&known, mapping))
		return;
	preempt_disable();
	version = READ_ONCE(process->version);
	if (version % 2 == 0 && cmpxchg(&process->version, version, version + 1) == version) {
		add(process, &(struct entry){ *mapping, is_code });
		smp_store_release(&process->version, version + 2);
	}
	preempt_enable();
}

bool stp_recall_code_of(const struct inode *inode, struct stp_mapping *mapping)
{
	return processes && search(slot_of(current->tgid), current->tgid, 0, inode, mapping);
}

bool stp_recall(pid_t process, unsigned long address, struct stp_mapping *mapping)
{
	return processes && search(slot_of(process), process, address, NULL, mapping);
}

bool stp_recall_from_any_process(unsigned long address, struct stp_mapping *mapping)
{
	struct stp_mapping agreed = {}, found;

	if (stp_recall(stp_session.target, address, mapping))
		return true;
	for (int slot = 0; processes && slot < SHARED_SLOTS; slot++) {
		if (!search(&processes[slot], processes[slot].pid, address, NULL, &found))
			continue;
		if (agreed.image && !is_same_place(&agreed, &found))
			return false;
		agreed = found;
	}
	if (agreed.image)
		*mapping = agreed;
	return agreed.image;
}
