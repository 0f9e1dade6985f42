/* SPDX-License-Identifier: GPL-2.0 */
/* Which functions an ftrace callback is for. */
#ifndef STP_LINUX_PROBES_FTRACE_FILTER_H
#define STP_LINUX_PROBES_FTRACE_FILTER_H

#include <linux/types.h>

struct ftrace_ops;

/* Where the function's ftrace call seems to be, or 0. ftrace itself has the last word. */
unsigned long stp_find_ftrace_call(unsigned long function);
/* Whether some tracer or live patch has that call. */
bool stp_ftrace_call_is_taken(unsigned long call);

/*
 * Adds the ftrace calls to the filter, and tells `refuse` of each that ftrace rejects. Returns how
 * many it added, or an error. To ftrace, an empty filter means every function.
 */
int stp_filter_calls(struct ftrace_ops *ftrace, unsigned long *calls, unsigned int count,
		     void (*refuse)(unsigned long call, void *argument), void *argument);

#endif
