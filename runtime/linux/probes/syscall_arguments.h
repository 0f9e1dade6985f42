/* SPDX-License-Identifier: GPL-2.0 */
/* Gives a handler a system call's arguments, wherever they are, and writes back its changes. */
#ifndef STP_LINUX_SYSCALL_ARGUMENTS_H
#define STP_LINUX_SYSCALL_ARGUMENTS_H

#include <linux/types.h>

#include "abi/processor.h"
#include "abi/sites.h"
#include STP_ARCH_FILE(syscalls.h)

struct stp_syscall {
	struct pt_regs *regs;
	int number;
	bool is_32_bit;
	u32 socket_arguments; /* Of a socketcall: where they are, and how many. */
	u8 socket_argument_count;
};

static inline bool stp_is_socketcall(bool is_32_bit, int number)
{
	return STP_SOCKETCALL_32 >= 0 && is_32_bit && number == STP_SOCKETCALL_32;
}

/* Lists the calls that a socketcall can stand for; -1 after the last. */
int stp_socketcall_number(unsigned int index);
/* Returns the number of the call that this socketcall stands for, or its own if there is none. */
int stp_open_socketcall(struct stp_syscall *call);
/* False if the handler was skipped. */
bool stp_run_syscall_handler(const struct stp_syscall *call, const struct stp_site *site,
			     stp_handler handler, void *entry_data);

#endif
