// SPDX-License-Identifier: GPL-2.0
/* What stands in for the units that are not built, since a kernel's first script needs none. */
#include "compat/parts.h"
#include "core/native.h"
#include "frame.h"
#include "natives/kernel_walk.h"
#include "tasks.h"
#include "userspace/userspace.h"

#define STAND_IN(signature, ...)                                                                   \
	STP_OPTIONAL signature                                                                     \
	{                                                                                          \
		return __VA_ARGS__;                                                                \
	}

STAND_IN(int stp_userspace_start(bool (*rearm_sites)(void)), stp_tasks_start(false))
STAND_IN(void stp_userspace_tick(void))
STAND_IN(void stp_userspace_stop(void))
STAND_IN(void stp_userspace_release(void))
STAND_IN(int stp_receive_serve_images(const void *payload, size_t length), -EINVAL)
STAND_IN(int stp_receive_image_tables(const void *payload, size_t length), -EINVAL)
STAND_IN(int stp_receive_open_image(const void *payload, size_t length), -EINVAL)
STAND_IN(int stp_receive_identify_image(const void *payload, size_t length), -EINVAL)
STAND_IN(int stp_receive_interpreter(const void *payload, size_t length), -EINVAL)
STAND_IN(int stp_receive_take_generated_code(const void *payload, size_t length), -EINVAL)
STAND_IN(int stp_receive_generated_tables(const void *payload, size_t length), -EINVAL)
STAND_IN(__poll_t stp_poll_wanted_images(struct file *control, poll_table *table), 0)
STAND_IN(stp_s64 stp_program_bias(struct stp_context *c, const struct stp_anchor *anchor),
	 (stp_fail(c, "this module was built without support for programs"), 0))
STAND_IN(int stp_kernel_walk_start(void), 0)
STAND_IN(void stp_kernel_walk_stop(void))
