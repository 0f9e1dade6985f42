// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>

#include "../compat/ftrace.h"
#include "../compat/parts.h"
#include "../family.h"
#include "ftrace_filter.h"
#include STP_ARCH_KERNEL_FILE(function_entry.h)

unsigned long stp_find_ftrace_call(unsigned long function)
{
	return stp_ftrace_call_in(function);
}

bool stp_ftrace_call_is_taken(unsigned long call)
{
	return stp_is_busy_ftrace_call(call);
}

/* One bad address fails a whole call, and each call copies the filter so far. So it bisects. */
int stp_filter_calls(struct ftrace_ops *ftrace, unsigned long *calls, unsigned int count,
		     void (*refuse)(unsigned long call, void *argument), void *argument)
{
	unsigned int done = 0, step = count, added = 0;

	while (STP_HAS_BULK_PART && done < count) {
		int error;

		if (stp_attach_is_interrupted())
			return -EINTR;
		step = min(step, STP_MOST_FILTER_IPS);
		error = ftrace_set_filter_ips(ftrace, calls + done, step, 0, 0);
		if (error && error != -EINVAL)
			return error;
		if (error && step > 1) {
			step /= 2;
			continue;
		}
		if (error)
			refuse(calls[done], argument);
		else
			added += step;
		done += step;
		step = error ? count - done : min(step, count - done);
	}
	return added;
}
