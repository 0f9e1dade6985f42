/* SPDX-License-Identifier: GPL-2.0 */
/* Finding tasks, and what they left on entering the kernel. All addresses are the kernel's. */
#ifndef STP_BPF_TASKS_H
#define STP_BPF_TASKS_H

#include "peek.h"
#include STP_ARCH_FILE(bpf_machine.h)

#define STP_PF_KTHREAD 0x200000

#define STP_OF_CURRENT(type, member) STP_PEEK(type, bpf_task(), task_struct, member)

/* 0 if no thread has that ID. */
stp_u64 stp_task_of_pid(stp_s64 pid);

/* The current task's struct pt_regs. It means nothing in a kernel thread. */
static inline stp_u64 stp_saved_user_registers(void)
{
	return STP_OF_CURRENT(stp_u64, stack) + stp_user_registers_end() - STP_SIZE(pt_regs);
}

#endif
