// SPDX-License-Identifier: GPL-2.0
/*
 * System calls, on the tracepoints sys_enter and sys_exit. The call's number leads straight to its
 * sites. A return fires only for a call whose entry was noted, because by then the number may have
 * changed (execve, sigreturn), and a new thread returns from a call that it never made.
 * A script that watches only the entries of a few calls hooks their functions instead.
 */
#include <linux/compat.h>
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "../family.h"
#include "../hooks.h"
#include "abi/syscall_formats.h"
#include "syscall_arguments.h"
#include "syscall_functions.h"

/* Where calls with any other number go. */
#define UNKNOWN STP_SYSCALL_LIMIT

#define LEAST_PENDING 2048
/* There is room for more, if they take no more than this, or than a part of STP_MAXMEMORY. */
#define USUAL_BYTES (4 << 20)
#define MEMORY_SHARE 32
#define MOST_PENDING (1U << 22)
/* How far from its hash a thread's note may be. */
#define SEARCH_LENGTH 64

struct link {
	const struct stp_site *site;
	const struct link *next;
};

/* The sites of one call. */
struct watch {
	const struct link *entries, *returns;
	bool may_be_pending; /* A noted call can return with this number. */
};

/* A call that has not yet returned. */
struct note {
	struct stp_syscall call;
	const struct watch *watch;
	u64 entry_data[];
};

static struct watch (*watches)[UNKNOWN + 1];
static struct link *links;
/* Only its owner touches a note. The exchange that claims one pairs with a release of NULL. */
static struct task_struct **owners;
static void *notes;
static unsigned int note_bits;
static size_t note_bytes;

static struct watch *watch_of(bool is_32_bit, unsigned int number)
{
	return &watches[is_32_bit][min_t(unsigned int, number, UNKNOWN)];
}

/* Pending calls */

static size_t entry_words(const struct stp_site *site)
{
	return DIV_ROUND_UP(site->entry_size, sizeof(u64));
}

/* The current thread's place, or with `is_claim` a free one that becomes so; else -1. */
static int find_place(bool is_claim)
{
	struct task_struct *wanted = is_claim ? NULL : current;
	u32 first = hash_ptr(current, note_bits);

	for (u32 i = 0; i < SEARCH_LENGTH; i++) {
		u32 place = (first + i) & (BIT(note_bits) - 1);

		if (READ_ONCE(owners[place]) == wanted &&
		    (!is_claim || !cmpxchg(&owners[place], NULL, current)))
			return place;
	}
	return -1;
}

static void miss_returns(const struct watch *watch, const struct stp_site *already_counted)
{
	for (const struct link *link = watch->returns; link; link = link->next)
		if (link->site != already_counted && stp_session_is_running())
			stp_count_loss(STP_LOSS_RETURN, link->site, 1);
}

static void note_call(const struct stp_syscall *call, const struct watch *watch)
{
	int place = find_place(true);
	struct note *note;
	u64 *data;

	if (place < 0) {
		miss_returns(watch, NULL);
		return;
	}
	note = notes + place * note_bytes;
	note->call = *call;
	note->watch = watch;
	data = note->entry_data;
	for (const struct link *link = watch->returns; link; link = link->next) {
		const struct stp_site *site = link->site;

		if (!site->entry_handler)
			continue;
		memset(data, 0, site->entry_size);
		if (!stp_run_syscall_handler(call, site, site->entry_handler, data)) {
			smp_store_release(&owners[place], NULL);
			miss_returns(watch, site);
			return;
		}
		data += entry_words(site);
	}
}

static noinline void enter(struct pt_regs *regs, int number, bool is_32_bit)
{
	struct stp_syscall call = { regs, number, is_32_bit };
	const struct watch *watch;

	if (stp_is_socketcall(is_32_bit, number))
		number = stp_open_socketcall(&call);
	watch = watch_of(is_32_bit, number);
	for (const struct link *link = watch->entries; link; link = link->next)
		stp_run_syscall_handler(&call, link->site, link->site->handler, NULL);
	if (watch->returns && stp_session_is_running())
		note_call(&call, watch);
}

static void on_enter(void *unused, struct pt_regs *regs, long number)
{
	bool is_32_bit = stp_in_32_bit_syscall();
	const struct watch *watch = watch_of(is_32_bit, number);

	if (watch->entries || watch->returns || stp_is_socketcall(is_32_bit, number))
		enter(regs, number, is_32_bit);
}

static noinline void leave(void)
{
	int place = find_place(false);
	struct note *note;
	u64 *data;

	if (place < 0)
		return;
	note = notes + place * note_bytes;
	data = note->entry_data;
	for (const struct link *link = note->watch->returns; link; link = link->next) {
		stp_run_syscall_handler(&note->call, link->site, link->site->handler, data);
		data += entry_words(link->site);
	}
	smp_store_release(&owners[place], NULL);
}

static void on_exit(void *unused, struct pt_regs *regs, long result)
{
	if (watch_of(stp_in_32_bit_syscall(), syscall_get_nr(current, regs))->may_be_pending)
		leave();
}

/* Attaching */

static bool never_returns(bool is_32_bit, int number)
{
	if (is_32_bit)
		return number == STP_EXIT_32 || number == STP_EXIT_GROUP_32;
	return number == __NR_exit || number == __NR_exit_group;
}

static void add_link(struct link *link, const struct stp_site *site, bool is_32_bit, int number)
{
	struct watch *watch = watch_of(is_32_bit, number);
	const struct link **list = site->syscall.is_return ? &watch->returns : &watch->entries;

	if (number < 0 || (site->syscall.is_return && never_returns(is_32_bit, number)))
		return;
	*link = (struct link){ site, *list };
	*list = link;
}

static int link_sites(void)
{
	const struct stp_site *site;
	struct link *link;
	size_t count = 0;

	stp_for_each_site(site, STP_FAMILY_SYSCALL)
		count += site->syscall.is_any ? UNKNOWN + 1 : 1;
	watches = stp_allocate_table(2, sizeof(*watches));
	links = link = stp_allocate_table(2 * count, sizeof(*links));
	if (!watches || !links)
		return -ENOMEM;
	/* Backwards, so that each list comes out in the script's order. */
	for (u32 i = stp_script.site_count; i-- > 0;) {
		site = &stp_script.sites[i];
		if (site->family != STP_FAMILY_SYSCALL)
			continue;
		if (!site->syscall.is_any) {
			add_link(link++, site, false, site->syscall.number);
			add_link(link++, site, true, site->syscall.number_32);
			continue;
		}
		for (int number = 0; number <= UNKNOWN; number++) {
			add_link(link++, site, false, number);
			add_link(link++, site, true, number);
		}
	}
	return 0;
}

static u64 count_threads(void)
{
	struct task_struct *process;
	u64 count = 0;

	rcu_read_lock();
	for_each_process(process) count += get_nr_threads(process);
	rcu_read_unlock();
	return count;
}

/* What execve, sigreturn and the calls inside socketcall return as. */
static void expect_changed_numbers(void)
{
	static const int numbers[] = { STP_NUMBERS_AFTER_EXEC, UNKNOWN };
	static const int numbers_32[] = { STP_NUMBERS_AFTER_EXEC_32, STP_SOCKETCALL_32, UNKNOWN };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		watch_of(false, numbers[i])->may_be_pending = true;
	for (size_t i = 0; i < ARRAY_SIZE(numbers_32); i++)
		watch_of(true, numbers_32[i])->may_be_pending = true;
}

/* Leaves note_bytes at 0 if there is no return probe. */
static int make_room_for_notes(void)
{
	u64 wanted = max_t(u64, count_threads() + LEAST_PENDING, stp_script.limits.active_returns);
	u64 usual_bytes =
		min_t(u64, stp_script.limits.memory_bytes / MEMORY_SHARE ?: U64_MAX, USUAL_BYTES);

	for (int i = 0; i < 2 * (UNKNOWN + 1); i++) {
		struct watch *watch = watch_of(i % 2, i / 2);
		size_t words = 0;

		for (const struct link *link = watch->returns; link; link = link->next) {
			words += entry_words(link->site);
			wanted = max_t(u64, wanted, link->site->syscall.max_active);
			note_bytes = max(note_bytes, sizeof(struct note) + words * sizeof(u64));
			watch->may_be_pending = true;
		}
	}
	if (!note_bytes)
		return 0;
	expect_changed_numbers();

	note_bits = order_base_2(min_t(u64, wanted, MOST_PENDING)) + 1;
	note_bits = max_t(unsigned int, note_bits, ilog2((usual_bytes / note_bytes) | 1));
	owners = stp_allocate_table(BIT(note_bits), sizeof(*owners));
	notes = stp_allocate_table(BIT(note_bits), note_bytes);
	return owners && notes ? 0 : -ENOMEM;
}

static bool is_watched(bool is_32_bit, int number)
{
	bool is_socketcall = stp_is_socketcall(is_32_bit, number);

	for (unsigned int i = 0; is_socketcall && stp_socketcall_number(i) >= 0; i++)
		if (watch_of(true, stp_socketcall_number(i))->entries)
			return true;
	return watch_of(is_32_bit, number)->entries;
}

/* False if the script watches too many calls for that, or the kernel refuses. */
static bool hook_functions(void)
{
	struct stp_syscall_number calls[STP_MOST_SYSCALL_FUNCTIONS];
	unsigned int count = 0;

	/* The numbers from STP_SOCKETCALL_ACCEPT on exist only within socketcall. */
	for (int i = 0; i < 2 * STP_SOCKETCALL_ACCEPT; i++) {
		if (!is_watched(i % 2, i / 2))
			continue;
		if (count == ARRAY_SIZE(calls))
			return false;
		calls[count++] = (struct stp_syscall_number){ i / 2, i % 2 };
	}
	return stp_hook_syscall_functions(calls, count, enter);
}

static struct stp_hook entry_hooks[] = { { "sys_enter", on_enter }, {} };
static struct stp_hook exit_hooks[] = { { "sys_exit", on_exit }, {} };

static int attach_syscalls(void)
{
	int error = link_sites() ?: make_room_for_notes();

	if (!error && !note_bytes && hook_functions())
		return 0;
	/* The exit comes first, so that no note is left behind. */
	if (!error && note_bytes)
		error = stp_hook(exit_hooks);
	return error ?: stp_hook(entry_hooks);
}

static void detach_syscalls(void)
{
	stp_unhook_syscall_functions();
	stp_unhook(entry_hooks);
	stp_unhook(exit_hooks);
}

static void release_syscalls(void)
{
	stp_platform_free(notes);
	stp_platform_free(owners);
	stp_platform_free(links);
	stp_platform_free(watches);
}

const struct stp_family_ops stp_syscall_family = {
	.attach = attach_syscalls,
	.detach = detach_syscalls,
	.release = release_syscalls,
};
