// SPDX-License-Identifier: GPL-2.0
/* Where the current thread's program keeps its thread-local variables. */
#include <linux/sched/task_stack.h>

#include "core/native.h"

#include STP_ARCH_FILE(user_calls.h)

STP_LONG_NATIVE(__thread_pointer)
{
	return stp_user_thread_pointer(task_pt_regs(current));
}
