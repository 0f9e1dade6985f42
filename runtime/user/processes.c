// SPDX-License-Identifier: GPL-2.0
/* The sampled processes, and the natives that describe the current thread. */
#include <search.h>
#include <sys/prctl.h>

#include "sampled.h"
#include "user.h"

#define NAME_BYTES 16
#define MOST_EARLY_SAMPLES 2

struct mapping {
	struct mapping *older;
	struct stp_map_info info;
	struct stp_image *image; /* NULL for code that is in no file. */
};

struct thread {
	stp_u32 id;
	char name[NAME_BYTES];
	stp_s64 uncounted_time; /* Negative after a sample that came early. */
};

struct stp_process {
	struct stp_process *older;
	pid_t id;
	bool was_sampled;
	struct mapping *mappings;  /* The newest hides any other at its addresses. */
	struct mapping *generated; /* The windows in which it has run code that is in no file. */
	void *threads;		   /* A tree of search.h. */
};

static struct stp_process *processes;

/* The sample that a handler is running for. */
static struct stp_process *sampled;
static stp_u32 sampled_thread;
static union {
	struct stp_user_stack stack;
	unsigned long room[1 + STP_DEEPEST_SAMPLE];
} chain;

struct stp_process *stp_process_create(pid_t id)
{
	struct stp_process *process = calloc(1, sizeof(*process));

	if (!process)
		return STP_NULL;
	process->id = id;
	process->older = processes;
	processes = process;
	return process;
}

void stp_process_add_mapping(struct stp_process *process, const struct stp_map_info *map,
			     const char *path)
{
	struct mapping **link = &process->mappings, *mapping;

	while (*link && ((*link)->info.start != map->start || (*link)->info.length > map->length))
		link = &(*link)->older;
	mapping = *link ? *link : malloc(sizeof(*mapping));
	if (!mapping)
		return;
	if (*link)
		*link = mapping->older;
	*mapping = (struct mapping){ process->mappings, *map,
				     stp_image_mapped_by(process->id, map, path) };
	process->mappings = mapping;
}

static int compare_threads(const void *one, const void *other)
{
	const struct thread *left = one, *right = other;

	return (left->id > right->id) - (left->id < right->id);
}

static struct thread *find_thread(struct stp_process *process, stp_u32 id)
{
	struct thread wanted = { .id = id };
	struct thread **found = tfind(&wanted, &process->threads, compare_threads);

	return found ? *found : STP_NULL;
}

void stp_process_name_thread(struct stp_process *process, stp_u32 id, const char *name)
{
	struct thread *thread = find_thread(process, id);

	if (!thread) {
		thread = calloc(1, sizeof(*thread));
		if (!thread)
			return;
		thread->id = id;
		tsearch(thread, &process->threads, compare_threads);
	}
	snprintf(thread->name, sizeof(thread->name), "%s", name);
}

static void free_mappings(struct mapping *mapping)
{
	while (mapping) {
		struct mapping *older = mapping->older;

		free(mapping);
		mapping = older;
	}
}

static void destroy(struct stp_process *process)
{
	struct stp_process **link = &processes;

	while (*link != process)
		link = &(*link)->older;
	*link = process->older;
	tdestroy(process->threads, free);
	free_mappings(process->mappings);
	free_mappings(process->generated);
	free(process);
}

void stp_process_retire(struct stp_process *process)
{
	tdestroy(process->threads, free);
	process->threads = STP_NULL;
	if (!process->was_sampled && process->id != stp_session.target)
		destroy(process);
}

void stp_processes_release(void)
{
	while (processes)
		destroy(processes);
}

stp_s64 stp_count_periods(struct stp_process *process, const struct stp_sample_info *sample,
			  stp_s64 period)
{
	struct thread *thread = find_thread(process, sample->tid);
	stp_s64 time = sample->period + (thread ? thread->uncounted_time : 0);
	stp_s64 count = time / period;

	if (time < period)
		count = time - period >= -MOST_EARLY_SAMPLES * period;
	if (thread)
		thread->uncounted_time = time - count * period;
	return count;
}

static const struct mapping *first_holding(const struct mapping *mapping, unsigned long address)
{
	while (mapping && address - mapping->info.start >= mapping->info.length)
		mapping = mapping->older;
	return mapping;
}

/* NULL unless it has an image. */
static const struct mapping *mapping_in(const struct stp_process *process, unsigned long address)
{
	const struct mapping *mapping = first_holding(process->mappings, address);

	return mapping && mapping->image ? mapping : first_holding(process->generated, address);
}

static void note_generated_code(struct stp_process *process, unsigned long address)
{
	stp_u64 start = address - address % STP_GENERATED_WINDOW;
	struct stp_image *image = stp_image_generated_by(process->id, start);
	struct mapping *mapping = image ? malloc(sizeof(*mapping)) : STP_NULL;

	if (!mapping)
		return;
	*mapping =
		(struct mapping){ process->generated, { 0, start, STP_GENERATED_WINDOW }, image };
	process->generated = mapping;
}

void stp_enter_sample(struct stp_process *process, const struct stp_sampler_message *message)
{
	stp_s64 count = message->sample.address_count;
	stp_s64 deepest = stp_script.limits.backtrace;

	if (deepest > STP_DEEPEST_SAMPLE)
		deepest = STP_DEEPEST_SAMPLE;
	if (deepest < 1)
		deepest = 1;
	process->was_sampled = true;
	sampled = process;
	sampled_thread = message->sample.tid;
	chain.stack.is_cut = count >= STP_DEEPEST_SAMPLE;
	for (stp_s64 i = 0; i < count; i++) {
		stp_u64 word;

		memcpy(&word, message->rest + i * (stp_s64)sizeof(word), sizeof(word));
		if (STP_IS_SOURCE_WORD(word)) {
			stp_add_source_frame(word, chain.stack.count);
		} else if (chain.stack.count == deepest) {
			chain.stack.is_cut = true;
		} else {
			chain.stack.frames[chain.stack.count++] = word;
			if (!mapping_in(process, word))
				note_generated_code(process, word);
		}
	}
}

void stp_leave_sample(void)
{
	sampled = STP_NULL;
	chain.stack.count = 0;
	chain.stack.is_cut = false;
	stp_forget_source_frames();
}

/* What stacks/stacks.h asks for */

unsigned long stp_user_address(struct stp_context *c)
{
	(void)c;
	return sampled ? chain.stack.frames[0] : 0;
}

const struct stp_user_stack *stp_user_stack(struct stp_context *c)
{
	c->cached |= STP_CACHED_USER_STACK;
	return &chain.stack;
}

/* Outside a sample, an address is the target's, or else that of any process that had it. */
static const struct mapping *mapping_anywhere(unsigned long address)
{
	const struct mapping *found = STP_NULL;

	for (const struct stp_process *process = processes; process; process = process->older) {
		bool is_preferred = process->id == stp_session.target && process->was_sampled;
		const struct mapping *mapping =
			!found || is_preferred ? mapping_in(process, address) : STP_NULL;

		if (mapping && is_preferred)
			return mapping;
		if (mapping)
			found = mapping;
	}
	return found;
}

_Bool stp_find_user_place(struct stp_context *c, unsigned long address,
			  struct stp_user_place *place)
{
	const struct mapping *mapping =
		sampled ? mapping_in(sampled, address) : mapping_anywhere(address);

	(void)c;
	if (!mapping)
		return false;
	place->offset = address - mapping->info.start + mapping->info.file_offset;
	stp_describe_image(mapping->image, place);
	return true;
}

/* Natives. Outside a sample, the current thread is the script's own. */

STP_LONG_NATIVE(pid)
{
	return sampled ? sampled->id : getpid();
}

stp_u64 stp_platform_thread(void)
{
	return sampled ? (pid_t)sampled_thread : gettid();
}

STP_LONG_NATIVE(mem_page_size)
{
	return sysconf(_SC_PAGESIZE);
}

STP_LONG_NATIVE(tid)
{
	return (stp_s64)stp_platform_thread();
}

STP_STRING_NATIVE(execname)
{
	const struct thread *thread = sampled ? find_thread(sampled, sampled_thread) : STP_NULL;
	char own_name[NAME_BYTES] = "";

	if (!sampled)
		prctl(PR_GET_NAME, own_name);
	stp_string_set(result, thread ? thread->name : own_name);
}

STP_LONG_NATIVE(addr)
{
	return stp_user_address(c);
}

STP_LONG_NATIVE(__probed_user_address)
{
	return stp_user_address(c);
}

/* A sample always stops user code, so it has no kernel stack, and no address is the kernel's. */

STP_LONG_NATIVE(user_mode)
{
	return sampled != STP_NULL;
}

struct stp_kernel_stack stp_kernel_stack(struct stp_context *c)
{
	(void)c;
	return (struct stp_kernel_stack){ 0 };
}

const char *stp_kernel_function_at(struct stp_context *c, unsigned long address)
{
	(void)c, (void)address;
	return STP_NULL;
}

STP_STRING_NATIVE(symname, stp_s64 address)
{
	stp_string_format(result, "0x%llx", address);
}
