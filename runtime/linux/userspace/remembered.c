// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

#include "remembered.h"

/* The target has a slot to itself. Other processes evict each other. */
#define SHARED_SLOTS 251
#define MAPPINGS_PER_PROCESS 48
#define MAPPINGS_OF_TARGET 1024

struct entry {
	struct stp_mapping mapping; /* Its image's slot may be another's by now. */
	u64 fingerprint;
	const struct inode *code_of; /* Only to be compared. NULL for data. */
};

struct remembered_process {
	u32 version; /* Odd while it is being changed. */
	pid_t pid;
	u32 capacity, count, next_victim;
	struct entry *entries;
};

static struct remembered_process *processes;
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

static struct remembered_process *slot_of(pid_t pid)
{
	return &processes[pid == stp_session.target ? SHARED_SLOTS : pid % SHARED_SLOTS];
}

/* By `inode` if that is not NULL, and otherwise by `address`. */
static bool search(const struct remembered_process *process, pid_t pid, unsigned long address,
		   const struct inode *inode, struct entry *result)
{
	/* Pairs with the release in stp_remember(), and the next with add(). */
	u32 version = smp_load_acquire(&process->version);
	u32 count = process->pid == pid && version % 2 == 0 ? smp_load_acquire(&process->count) : 0;

	for (u32 i = 0; i < count; i++) {
		struct entry entry = process->entries[i];

		if (inode ? entry.code_of != inode : !stp_mapping_holds(&entry.mapping, address))
			continue;
		/* Pairs with the exchange in stp_remember(): a torn entry shows a new version. */
		smp_rmb();
		if (READ_ONCE(process->version) != version)
			return false;
		*result = entry;
		return true;
	}
	return false;
}

static bool is_same_place(const struct entry *one, const struct entry *other)
{
	return one->fingerprint == other->fingerprint &&
	       one->mapping.start - one->mapping.file_offset ==
		       other->mapping.start - other->mapping.file_offset;
}

static void add(struct remembered_process *process, const struct entry *entry)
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
	/* Pairs with search(), which must not reach an entry that was never written. */
	smp_store_release(&process->count, kept);
}

void stp_remember(const struct stp_mapping *mapping, const struct inode *code_of)
{
	struct entry entry = { *mapping, READ_ONCE(mapping->image->fingerprint), code_of }, known;
	struct remembered_process *process = slot_of(current->tgid);
	u32 version;

	if (search(process, current->tgid, mapping->start, NULL, &known) &&
	    known.mapping.end == mapping->end && is_same_place(&known, &entry))
		return;
	preempt_disable();
	version = READ_ONCE(process->version);
	/* The exchange pairs with search()'s smp_rmb(), and the release with its first acquire. */
	if (version % 2 == 0 && cmpxchg(&process->version, version, version + 1) == version) {
		add(process, &entry);
		smp_store_release(&process->version, version + 2);
	}
	preempt_enable();
}

static void revive(const struct entry *entry, struct stp_mapping *mapping)
{
	*mapping = entry->mapping;
	mapping->image = stp_find_image(entry->fingerprint) ?: stp_lost_image();
}

static bool recall(pid_t process, unsigned long address, const struct inode *inode,
		   struct stp_mapping *mapping)
{
	struct entry found;

	if (!processes || !search(slot_of(process), process, address, inode, &found))
		return false;
	revive(&found, mapping);
	return true;
}

bool stp_recall_code_of(const struct inode *inode, struct stp_mapping *mapping)
{
	return recall(current->tgid, 0, inode, mapping);
}

bool stp_recall(pid_t process, unsigned long address, struct stp_mapping *mapping)
{
	return recall(process, address, NULL, mapping);
}

bool stp_recall_from_any_process(unsigned long address, struct stp_mapping *mapping)
{
	struct entry agreed = {}, found;

	if (stp_recall(stp_session.target, address, mapping))
		return true;
	for (int slot = 0; processes && slot < SHARED_SLOTS; slot++) {
		if (!search(&processes[slot], processes[slot].pid, address, NULL, &found))
			continue;
		if (agreed.fingerprint && !is_same_place(&agreed, &found))
			return false;
		agreed = found;
	}
	if (agreed.fingerprint)
		revive(&agreed, mapping);
	return agreed.fingerprint;
}
