// SPDX-License-Identifier: GPL-2.0
/* The current thread's Python frames, read from its process's memory. */
#include "machine.h"
#include "mappings.h"

/* Once the hit's budget is spent nothing can be read, which ends any walk. */
bool stp_python_load(struct stp_python_walk *walk, void *to, stp_u64 from, stp_size bytes)
{
	struct stp_context *c = stp_own_context;

	if (c->work_left < 0 && c->cached & STP_CACHED_LONG_HIT &&
	    c->work_left + c->work_held_back < 0)
		return false;
	stp_owe_work(c, STP_COST_OF_LOAD + (stp_s64)bytes * STP_COST_OF_ESCAPED_BYTE / 2);
	return !bpf_read_user(to, bytes, from);
}

/* Gives the address of _PyRuntime if the image at `code` holds it, and otherwise 0. */
static stp_u64 runtime_beside(struct stp_context *c, unsigned long code)
{
	const struct stp_bpf_mapping *mapping = stp_find_mapping(c, code);
	const struct stp_bpf_image *image = mapping ? stp_image_in(mapping) : STP_NULL;
	struct stp_python_walk *walk = &stp_stack_space(c)->python;

	/* Pairs with the host, which stores the version last. */
	if (!image || !__atomic_load_n(&image->python_version, __ATOMIC_ACQUIRE))
		return 0;
	walk->layout = stp_python_layout_of(image->python_version);
	return walk->layout ? mapping->start - mapping->file_offset + image->python_runtime : 0;
}

static void walk_python(struct stp_context *c, const struct stp_user_stack *native)
{
	struct stp_stack_space *space = stp_stack_space(c);
	struct stp_python_walk *walk = &space->python;
	/* In the program, or in a library that is on the stack. */
	stp_u64 runtime =
		runtime_beside(c, STP_WORD_OF(stp_memory_of_hit(c), mm_struct, start_code));

	for (stp_u32 i = 0; i < native->count && !runtime; i++)
		runtime = runtime_beside(c, native->frames[i]);
	if (!runtime)
		return;
	space->python_thread.pointer =
		stp_saved_thread_pointer(bpf_task() + STP_OFFSET(task_struct, thread));
	stp_python_start(walk, stp_python_find_thread(walk, &space->python_thread, runtime),
			 2 * stp_stack_depth());
	space->sources = stp_python_take_all(walk, native, space->bottoms, space->python_frames,
					     space->python_levels, stp_stack_depth());
}

struct stp_source_stack stp_source_stack(struct stp_context *c)
{
	struct stp_stack_space *space = stp_stack_space(c);
	const struct stp_user_stack *native = stp_user_stack(c);

	if (!(c->cached & STP_CACHED_SOURCE_STACK)) {
		space->sources = (struct stp_source_stack){};
		if (native->count && stp_bpf_host_images && stp_bpf_host_images->has_python)
			walk_python(c, native);
	}
	c->cached |= STP_CACHED_SOURCE_STACK;
	return space->sources;
}

const struct stp_source_frame *stp_source_frame(struct stp_context *c, stp_u32 index)
{
	struct stp_stack_space *space = stp_stack_space(c);

	stp_python_describe(&space->python, space->python_frames[index], &space->described);
	return &space->described;
}
