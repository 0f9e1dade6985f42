// SPDX-License-Identifier: GPL-2.0
#include "space.h"

static void *take(char **next, stp_size bytes)
{
	*next += bytes;
	return *next - bytes;
}

struct stp_stack_space *stp_stack_space_create(void)
{
	const stp_size depth = stp_stack_depth(), words = depth * sizeof(long);
	const stp_size spare = STP_SPARE_KERNEL_FRAMES * sizeof(long);
	struct stp_stack_space *space =
		stp_platform_allocate(sizeof(*space) + 4 * words + spare + sizeof(*space->user) +
				      depth * (sizeof(struct stp_python_frame) + sizeof(stp_u32)));
	char *next;

	if (!space)
		return STP_NULL;
	next = (char *)(space + 1);
	space->kernel_frames = take(&next, words);
	space->raw_frames = take(&next, words + spare);
	space->user = take(&next, sizeof(*space->user) + words);
	space->bottoms = take(&next, words);
	space->python_frames = take(&next, depth * sizeof(struct stp_python_frame));
	space->python_levels = take(&next, depth * sizeof(stp_u32));
	return space;
}
