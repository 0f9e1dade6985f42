/* SPDX-License-Identifier: GPL-2.0 */
/* The instances of a return probe. */
#ifndef STP_LINUX_COMPAT_KRETPROBES_H
#define STP_LINUX_COMPAT_KRETPROBES_H

#include <linux/kprobes.h>

#include "kernel_features.h"

#ifdef OBJPOOL_NR_OBJECT_MAX
#define STP_KRETPROBES_HAVE_RINGS true
#else
#define STP_KRETPROBES_HAVE_RINGS false
#endif

#if !STP_HAS_GET_KRETPROBE
#define get_kretprobe(call) READ_ONCE((call)->rp)
#endif

#if !STP_HAS_GET_KRETPROBE_RETADDR
#define get_kretprobe_retaddr(call) ((unsigned long)(call)->ret_addr)
#endif

#endif
