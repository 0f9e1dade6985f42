/* SPDX-License-Identifier: GPL-2.0 */
/* Since Linux 6.8, a new tracing instance takes a list of the systems whose events it is to have.
 */
#ifndef STP_LINUX_COMPAT_TRACE_INSTANCES_H
#define STP_LINUX_COMPAT_TRACE_INSTANCES_H

#include <linux/trace.h>

#include "kernel_features.h"

static inline struct trace_array *stp_get_trace_instance(const char *name)
{
#if STP_HAS_TRACE_INSTANCE_SYSTEMS
	return trace_array_get_by_name(name, NULL);
#else
	return trace_array_get_by_name(name);
#endif
}

#endif
