/* SPDX-License-Identifier: GPL-2.0 */
/* The first header of the file that holds a script's embedded C: what such code takes for granted.
 */
#ifndef STP_LINUX_EMBEDDED_H
#define STP_LINUX_EMBEDDED_H

#include <linux/ctype.h>
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/kernel.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/ptrace.h>
#include <linux/sched.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <linux/version.h>

#include "abi/context.h"
#include "compat/features.h"

static DEFINE_PER_CPU(struct stp_context *, stp_embedded_context);
#define STP_EMBEDDED_CONTEXT (*raw_cpu_ptr(&stp_embedded_context))

static inline void stp_embedded_fill_context(struct stp_context *c)
{
	c->user_mode_p = c->regs && user_mode(c->regs);
	c->kregs = c->user_mode_p ? NULL : c->regs;
	c->uregs = c->user_mode_p ? c->regs : NULL;
}

#endif
