// SPDX-License-Identifier: GPL-2.0
/* The current thread's Python frames, read from its process's memory. */
#include <linux/mm.h>
#include <linux/sched/task_stack.h>

#include "../frame.h"
#include "core/native.h"
#include "mappings.h"
#include "python.h"
#include "stacks/python_thread.h"
#include "unwind.h"
#include STP_ARCH_FILE(user_thread.h)

struct python_state {
	struct stp_python_walk walk;
	struct stp_context *c;
	struct stp_source_stack stack;
	struct stp_source_frame described;
	struct stp_python_frame *frames;
	u32 *levels;
	struct stp_python_thread thread;
};

static void *python_states;

static size_t python_state_bytes(void)
{
	return ALIGN(sizeof(struct python_state) +
			     stp_stack_depth() * (sizeof(struct stp_python_frame) + sizeof(u32)),
		     L1_CACHE_BYTES);
}

static struct python_state *python_state_of(unsigned int cpu)
{
	return python_states + cpu * python_state_bytes();
}

int stp_python_create(void)
{
	python_states = stp_allocate_table(nr_cpu_ids, python_state_bytes());
	for (unsigned int cpu = 0; python_states && cpu < nr_cpu_ids; cpu++) {
		struct python_state *state = python_state_of(cpu);

		state->frames = (void *)(state + 1);
		state->levels = (void *)(state->frames + stp_stack_depth());
	}
	return python_states ? 0 : -ENOMEM;
}

void stp_python_destroy(void)
{
	stp_platform_free(python_states);
}

/* Once the hit's budget is spent nothing can be read, which ends any walk. */
bool stp_python_load(struct stp_python_walk *walk, void *to, stp_u64 from, stp_size bytes)
{
	struct stp_context *c = container_of(walk, struct python_state, walk)->c;

	if (c->work_left < 0 && c->cached & STP_CACHED_LONG_HIT &&
	    c->work_left + c->work_held_back < 0)
		return false;
	stp_owe_work(c, STP_COST_OF_LOAD + (s64)bytes * STP_COST_OF_ESCAPED_BYTE / 2);
	if (stp_platform_load(STP_USER_SPACE, to, from, bytes))
		return true;
	stp_owe_work(c, STP_COST_OF_ERROR);
	return false;
}

/* Gives the address of _PyRuntime if the image at `code` holds it, and otherwise 0. */
static u64 runtime_beside(struct python_state *state, unsigned long code,
			  struct stp_mapping *mapping)
{
	if (stp_mapping_holds(mapping, code) || !stp_find_mapping(state->c, code, mapping))
		return 0;
	/* Pairs with stp_receive_interpreter(). */
	state->walk.layout = smp_load_acquire(&mapping->image->python);
	return state->walk.layout
		       ? mapping->start - mapping->file_offset + mapping->image->python_runtime
		       : 0;
}

/* In the program, or in a library that is on the stack. */
static u64 find_runtime(struct python_state *state, const struct stp_user_stack *native)
{
	struct stp_mapping mapping = {};
	u64 runtime = runtime_beside(state, current->mm->start_code, &mapping);

	for (u32 i = 0; i < native->count && !runtime; i++)
		runtime = runtime_beside(state, native->frames[i], &mapping);
	return runtime;
}

static void walk_python(struct python_state *state, const struct stp_user_stack *native)
{
	struct stp_python_walk *walk = &state->walk;
	u64 runtime = find_runtime(state, native);

	if (!runtime)
		return;
	state->thread.pointer = stp_user_thread_pointer(task_pt_regs(current));
	stp_python_start(walk, stp_python_find_thread(walk, &state->thread, runtime),
			 2 * stp_stack_depth());
	state->stack = stp_python_take_all(walk, native, stp_frame_bottoms(native), state->frames,
					   state->levels, stp_stack_depth());
}

struct stp_source_stack stp_source_stack(struct stp_context *c)
{
	struct python_state *state;
	const struct stp_user_stack *native = stp_user_stack(c);

	if (!python_states)
		return (struct stp_source_stack){};
	state = python_state_of(c->cpu);
	if (!(c->cached & STP_CACHED_SOURCE_STACK)) {
		state->c = c;
		state->stack = (struct stp_source_stack){};
		/* A thread that is ending has its registers, but no memory. */
		if (native->count && current->mm)
			walk_python(state, native);
	}
	c->cached |= STP_CACHED_SOURCE_STACK;
	return state->stack;
}

const struct stp_source_frame *stp_source_frame(struct stp_context *c, stp_u32 index)
{
	struct python_state *state = python_state_of(c->cpu);

	stp_python_describe(&state->walk, state->frames[index], &state->described);
	return &state->described;
}
