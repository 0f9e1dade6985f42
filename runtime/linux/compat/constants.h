/* SPDX-License-Identifier: GPL-2.0 */
/* The macros that tapsets ask for: from the kernel's headers, or for BPF our own copies. */
#ifndef STP_LINUX_COMPAT_CONSTANTS_H
#define STP_LINUX_COMPAT_CONSTANTS_H

#ifdef STP_BPF_TARGET
#include "bpf/constants.h"
#else
#include <linux/interrupt.h>
#include <linux/mm.h>
#include <linux/skbuff.h>
#include <linux/sunrpc/sched.h>

#include "abi/processor.h"
#include STP_ARCH_FILE(page_tables.h)
#endif

#endif
