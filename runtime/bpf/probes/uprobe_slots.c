// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that return probes are waiting on. A hit may be preempted anywhere, so there are no
 * locks: a slot's calls belong to whoever has swapped their word out of the table.
 */
#include "uprobe_terms.h"

#include "../../linux/userspace/calls.h"

#define BUCKET_BITS 13
#define WAYS 8
#define WORD_COUNT (WAYS << BUCKET_BITS)
#define MOST_CALLS 32768
#define MOST_POOL_BYTES (6 << 20)
#define CENSUS_COUNT 1024
/* A list that its owner is changing may seem to have no end. */
#define LONGEST_LIST 1024

/* The lower half of each word is a list of calls. The upper is from their process and slot. */
static u64 *table;
#define PROCESS_SHIFT 48

/* The slots of the processes with some hash, so that few of them need a search of the table. */
static struct census {
	u32 slots, departed;
} * censuses;

static char *pool;
static u32 call_bytes, pool_bytes, pool_used;
/* The upper half counts changes, so that a stale head is never taken for the present one. */
static u64 free_calls;

bool stp_calls_prepare(stp_u32 entry_bytes)
{
	call_bytes = sizeof(struct stp_call) + (entry_bytes + sizeof(u64) - 1) / 8 * 8;
	pool_bytes = MOST_POOL_BYTES / call_bytes < MOST_CALLS ? MOST_POOL_BYTES
							       : MOST_CALLS * call_bytes;
	table = stp_platform_allocate(WORD_COUNT * sizeof(*table));
	censuses = stp_platform_allocate(CENSUS_COUNT * sizeof(*censuses));
	pool = stp_platform_allocate(pool_bytes);
	return table && censuses && pool;
}

STP_INLINE struct stp_call *calls_in(u64 word)
{
	return (struct stp_call *)(u64)(u32)word;
}

STP_INLINE bool swap(u64 *word, u64 old, u64 new)
{
	return __atomic_compare_exchange_n(word, &old, new, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

STP_INLINE pid_t current_process(void)
{
	return (pid_t)(bpf_pid_and_tid() >> 32);
}

/* The pool */

STP_INLINE bool replace_free_head(u64 head, const struct stp_call *first)
{
	return swap(&free_calls, head, ((head >> 32) + 1) << 32 | (u32)(u64)first);
}

static struct stp_call *allocate_call(void)
{
	u32 start;
	u64 head;

	while (calls_in(head = __atomic_load_n(&free_calls, __ATOMIC_ACQUIRE))) {
		if (replace_free_head(head, calls_in(head)->next))
			return calls_in(head);
	}
	if (READ_ONCE(pool_used) + call_bytes > pool_bytes)
		return NULL;
	start = __atomic_fetch_add(&pool_used, call_bytes, __ATOMIC_RELAXED);
	return start + call_bytes > pool_bytes ? NULL : (struct stp_call *)(pool + start);
}

struct stp_call *stp_new_call(const struct stp_site *site)
{
	struct stp_call *call = allocate_call();

	if (call) {
		__builtin_memset(call, 0, sizeof(*call) + site->entry_size);
		call->site = site;
		call->thread = (pid_t)bpf_pid_and_tid();
	}
	return call;
}

struct stp_call *stp_forget_call(struct stp_call *call)
{
	struct stp_call *next = call->next;
	u64 head;

	if (call->is_unwatched)
		stp_count_for_uprobes(returns_elsewhere);
	do {
		head = READ_ONCE(free_calls);
		call->next = calls_in(head);
	} while (!replace_free_head(head, call));
	return next;
}

/* The table */

STP_INLINE u64 hash_of(pid_t process, struct stp_slot slot)
{
	return (slot.position / sizeof(u32) + rol64(slot.goroutine, 24) + ((u64)process << 42)) *
	       GOLDEN_RATIO_64;
}

STP_INLINE u64 *bucket_of(u64 hash)
{
	return &table[(hash >> (64 - BUCKET_BITS)) * WAYS];
}

STP_INLINE u64 tag_of(pid_t process, u64 hash)
{
	return (u32)process << (PROCESS_SHIFT - 32) | (u16)(hash >> 32);
}

STP_INLINE bool has_departed(const struct stp_call *calls)
{
	return calls->has_left || calls->next;
}

STP_INLINE void count_slot(const struct stp_call *calls, int change)
{
	struct census *census = &censuses[(u32)calls->process % CENSUS_COUNT];

	__atomic_fetch_add(&census->slots, change, __ATOMIC_RELAXED);
	if (has_departed(calls))
		__atomic_fetch_add(&census->departed, change, __ATOMIC_RELAXED);
}

struct stp_call *stp_take_calls(struct stp_slot slot)
{
	pid_t process = current_process();
	u64 hash = hash_of(process, slot), *bucket = bucket_of(hash);
	struct stp_call *calls;

#pragma clang loop unroll(full)
	for (int way = 0; way < WAYS; way++) {
		u64 word = READ_ONCE(bucket[way]);

		calls = calls_in(word);
		if (word >> 32 == tag_of(process, hash) && calls && calls->process == process &&
		    calls->slot.position == slot.position &&
		    calls->slot.goroutine == slot.goroutine && swap(&bucket[way], word, 0))
			goto found;
	}
	return NULL;
found:
	count_slot(calls, -1);
	return calls;
}

static void put_in(pid_t process, struct stp_slot slot, struct stp_call *calls)
{
	u64 hash = hash_of(process, slot), *bucket = bucket_of(hash);

	calls->process = process;
	calls->slot = slot;
	count_slot(calls, 1);
	for (int way = 0; way < WAYS; way++) {
		if (!READ_ONCE(bucket[way]) &&
		    swap(&bucket[way], 0, tag_of(process, hash) << 32 | (u64)calls))
			return;
	}
	count_slot(calls, -1);
	for (; calls; calls = stp_forget_call(calls))
		stp_count_loss(STP_LOSS_USER_RETURN, NULL, 1);
}

/* Nothing will see an unwatched call return, and it must not be taken for a later one. */
void stp_keep_calls(struct stp_slot slot, struct stp_call *calls)
{
	for (struct stp_call **link = &calls; *link;) {
		if ((*link)->is_unwatched)
			*link = stp_forget_call(*link);
		else
			link = &(*link)->next;
	}
	if (calls)
		put_in(current_process(), slot, calls);
}

/* The first word from `place` on that is of the process, or NULL. It skips empty buckets whole. */
static u64 *next_word_of(pid_t process, u64 *place)
{
	for (; place < table + WORD_COUNT; place++) {
		u64 any = 0;

		if ((place - table) % WAYS == 0) {
#pragma clang loop unroll(full)
			for (int way = 0; way < WAYS; way++)
				any |= place[way];
			if (!any) {
				place += WAYS - 1;
				continue;
			}
		}
		any = READ_ONCE(*place);
		if (calls_in(any) && any >> PROCESS_SHIFT == (u16)process &&
		    calls_in(any)->process == process)
			return place;
	}
	return NULL;
}

#define for_each_word_of(place, process)                                                           \
	for (u64 *place = table; (place = next_word_of(process, place)); place++)

static const struct census *census_of(pid_t process)
{
	return &censuses[(u32)process % CENSUS_COUNT];
}

static void forget_word(u64 *place, u64 word)
{
	struct stp_call *calls = calls_in(word);

	if (!calls || !swap(place, word, 0))
		return;
	count_slot(calls, -1);
	while (calls)
		calls = stp_forget_call(calls);
}

void stp_forget_departed_calls(unsigned long start, unsigned long end)
{
	pid_t process = current_process();

	if (!census_of(process)->departed)
		return;
	for_each_word_of(place, process)
	{
		u64 word = READ_ONCE(*place);
		const struct stp_call *calls = calls_in(word);

		if (calls->process == process && !calls->slot.goroutine && has_departed(calls) &&
		    calls->slot.position >= start && calls->slot.position < end)
			forget_word(place, word);
	}
}

/* The life of a process */

static void inherit(pid_t heir, const struct stp_call *calls)
{
	struct stp_call *first = NULL, **end = &first;
	struct stp_slot slot = calls->slot;

	for (int i = 0; calls && i < LONGEST_LIST; i++, calls = calls->next) {
		struct stp_call *copy = allocate_call();

		if (!copy) {
			stp_count_loss(STP_LOSS_USER_RETURN, NULL, 1);
			continue;
		}
		__builtin_memcpy(copy, calls, call_bytes);
		copy->thread = heir;
		copy->next = NULL;
		*end = copy;
		end = &copy->next;
	}
	if (first)
		put_in(heir, slot, first);
}

/* The child returns from the calls that its parent's thread is in. */
void stp_bpf_on_uprobe_fork(void)
{
	stp_u64 child = stp_runner->shared.words[1], ids = bpf_pid_and_tid();
	pid_t process = (pid_t)(ids >> 32), heir;

	if (!census_of(process)->slots)
		return;
	heir = (pid_t)STP_WORD_OF(child, task_struct, tgid);
	if (heir == process)
		return;
	for_each_word_of(place, process)
	{
		const struct stp_call *calls = calls_in(READ_ONCE(*place));

		if (calls && calls->thread == (pid_t)ids)
			inherit(heir, calls);
	}
}

void stp_bpf_on_uprobe_exec(void)
{
	pid_t process = current_process();

	if (!census_of(process)->slots)
		return;
	for_each_word_of(place, process) forget_word(place, READ_ONCE(*place));
}

void stp_bpf_on_uprobe_exit(void)
{
	if (census_of(current_process())->slots &&
	    !(u32)STP_WORD_OF(STP_WORD_OF(bpf_task(), task_struct, signal), signal_struct, live))
		stp_bpf_on_uprobe_exec();
}
