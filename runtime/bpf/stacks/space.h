/* SPDX-License-Identifier: GPL-2.0 */
/* What each context keeps for the natives that find stacks. */
#ifndef STP_BPF_STACKS_SPACE_H
#define STP_BPF_STACKS_SPACE_H

#include <stdbool.h>

#include "../areas.h"
#include "../peek.h"
#include "abi/bpf_images.h"
#include "stacks/python_thread.h"

/* The kernel gives no more unless the sysctl kernel.perf_event_max_stack is raised. */
#define STP_USUAL_MOST_KERNEL_FRAMES 127
/* For BPF's own frames, which are left out. */
#define STP_SPARE_KERNEL_FRAMES 24
#define STP_SYMBOL_BYTES 640
#define STP_MAPPINGS_IN_HAND 4

struct stp_stack_space {
	struct stp_kernel_stack kernel;
	unsigned long *kernel_frames, *raw_frames;
	stp_u64 named_address;
	char symbol[STP_SYMBOL_BYTES];

	/* Valid with STP_CACHED_MAPPINGS. */
	stp_u64 memory; /* The mm_struct, or 0. */
	stp_u32 mapping_count;
	struct stp_bpf_mapping mappings[STP_MAPPINGS_IN_HAND];

	struct stp_user_stack *user;
	unsigned long *bottoms; /* Each frame's stack pointer. */

	struct stp_python_walk python;
	struct stp_python_thread python_thread;
	struct stp_python_frame *python_frames;
	stp_u32 *python_levels;
	struct stp_source_stack sources;
	struct stp_source_frame described;
};

/* NULL if there is no memory. */
struct stp_stack_space *stp_stack_space_create(void);

static inline struct stp_stack_space *stp_stack_space(const struct stp_context *c)
{
	return c->platform;
}

static inline stp_u32 stp_stack_depth(void)
{
	return stp_script.limits.backtrace < 2 ? 2 : (stp_u32)stp_script.limits.backtrace;
}

#endif
