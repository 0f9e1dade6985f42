/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's largest headers, which the runtime's first build parses once for all of linux/.
 * Nothing includes this file, and each source still names what it needs.
 */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

#include <linux/compat.h>
#include <linux/cpuidle.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/trace.h>
#include <linux/tracepoint.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>
