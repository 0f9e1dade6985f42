/* SPDX-License-Identifier: GPL-2.0 */
/* The current thread's Python frames, as a module and BPF find them from outside its process. */
#ifndef STP_STACKS_PYTHON_THREAD_H
#define STP_STACKS_PYTHON_THREAD_H

#include "python_walk.h"
#include "stacks.h"
#include STP_ARCH_FILE(c_library.h)

/* How far apart glibc's thread descriptor has the values of the first keys. */
#define STP_GLIBC_VALUE_BYTES 16
#define STP_GLIBC_FIRST_KEYS 32
#define STP_MOST_THREADS_SEARCHED 8192

struct stp_python_thread {
	stp_u64 pointer;
	stp_u64 self_distance; /* From pthread_self() up to the thread pointer, when last found. */
};

/* A thread's ID is pthread_self(), which is at its thread pointer or just below. */
static inline bool stp_python_is_own(struct stp_python_walk *walk, struct stp_python_thread *own,
				     stp_u64 thread)
{
	const stp_u64 distance =
		own->pointer - stp_python_word(walk, thread, walk->layout->thread_id);

	if (!thread || distance > STP_MOST_BYTES_BELOW_THREAD_POINTER)
		return false;
	own->self_distance = distance;
	return true;
}

/* Gives its PyThreadState, or 0. */
static inline stp_u64 stp_python_find_thread(struct stp_python_walk *walk,
					     struct stp_python_thread *own, stp_u64 runtime)
{
	const struct stp_python_layout *layout = walk->layout;
	const stp_u64 self = own->pointer - own->self_distance;
	stp_u64 key = stp_python_number(walk, runtime, layout->runtime_thread_key, sizeof(stp_u32));
	stp_u64 thread = 0, interpreter;

	if (key < STP_GLIBC_FIRST_KEYS)
		thread = stp_python_word(walk, self,
					 STP_GLIBC_FIRST_VALUE + key * STP_GLIBC_VALUE_BYTES);
	if (stp_python_is_own(walk, own, thread))
		return thread;
	interpreter = stp_python_word(walk, runtime, layout->runtime_interpreters);
	thread = stp_python_word(walk, interpreter, layout->interpreter_threads);
	for (int left = STP_MOST_THREADS_SEARCHED; interpreter && left; left--) {
		if (stp_python_is_own(walk, own, thread))
			return thread;
		if (thread) {
			thread = stp_python_word(walk, thread, layout->thread_next);
		} else {
			interpreter = stp_python_word(walk, interpreter, layout->interpreter_next);
			thread = stp_python_word(walk, interpreter, layout->interpreter_threads);
		}
	}
	return 0;
}

/* `bottoms` has each native frame's stack pointer. `frames` and `levels` have room for `most`. */
static inline struct stp_source_stack stp_python_take_all(struct stp_python_walk *walk,
							  const struct stp_user_stack *native,
							  const unsigned long *bottoms,
							  struct stp_python_frame *frames,
							  stp_u32 *levels, stp_u32 most)
{
	stp_u32 count = 0, level = 0;

	while (stp_python_has_more(walk) && count < most) {
		while (level < native->count &&
		       (level + 1 == native->count || bottoms[level + 1] <= walk->anchor))
			level++;
		levels[count] = level;
		frames[count++] = stp_python_take(walk);
	}
	return (struct stp_source_stack){ count, walk->frame != 0, levels };
}

#endif
