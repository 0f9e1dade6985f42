/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's macros that linux/natives/kernel_constants.c names. BTF has no macros. */
#ifndef STP_BPF_CONSTANTS_H
#define STP_BPF_CONSTANTS_H

#include <linux/kernel.h>

#include "tasks.h"

#define __force
#define BIT(number) (1ULL << (number))

#define FAULT_FLAG_WRITE 0x1
#define PF_KTHREAD STP_PF_KTHREAD
#define RPC_TASK_ASYNC 0x1
#define SKB_DST_PTRMASK (~1LL)
#define STP_PTE_ADDRESS_BITS (BIT(STP_PHYSICAL_BITS) - BIT(STP_PAGE_SHIFT))
#define _TIF_SIGPENDING BIT(STP_CONFIG(HAVE_GENERIC_TIF_BITS) ? 1 : STP_TIF_SIGPENDING)
/* OOM, SIGBUS, HWPOISON, HWPOISON_LARGE, SIGSEGV and FALLBACK */
#define VM_FAULT_ERROR 0x873

#define TASK_INTERRUPTIBLE 0x1
#define TASK_NORMAL 0x3
#define __TASK_STOPPED 0x4
#define __TASK_TRACED 0x8
#define TASK_WAKEKILL 0x100

#define __GFP_ZERO 0x100
#define __GFP_NOWARN 0x2000
#define __GFP_ACCOUNT 0x400000
#define GFP_NOIO 0xc00
#define GFP_NOFS 0xc40
#define GFP_KERNEL 0xcc0
#define GFP_ATOMIC (STP_KERNEL_IS_AT_LEAST(6, 3) ? 0x820 : 0xa20)
#define GFP_NOWAIT (STP_KERNEL_IS_AT_LEAST(6, 8) ? 0x800 | __GFP_NOWARN : 0x800)

#define __IRQF_TIMER BIT(9)
#define IRQF_TRIGGER_RISING BIT(0)
#define IRQF_TRIGGER_FALLING BIT(1)
#define IRQF_TRIGGER_HIGH BIT(2)
#define IRQF_TRIGGER_LOW BIT(3)
#define IRQF_SHARED BIT(7)
#define IRQF_PROBE_SHARED BIT(8)
#define IRQF_PERCPU BIT(10)
#define IRQF_NOBALANCING BIT(11)
#define IRQF_IRQPOLL BIT(12)
#define IRQF_ONESHOT BIT(13)
#define IRQF_NO_SUSPEND BIT(14)
#define IRQF_FORCE_RESUME BIT(15)
#define IRQF_NO_THREAD BIT(16)
#define IRQF_EARLY_RESUME BIT(17)
#define IRQF_COND_SUSPEND BIT(18)

#endif
