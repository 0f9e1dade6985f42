// SPDX-License-Identifier: GPL-2.0
/* The kernel's function for the system call in hand. */
#include "../compat/syscall_functions.h"
#include "syscall.h"

/* Empty in other kinds of probe. */
STP_STRING_NATIVE(__syscall_function)
{
	const u64 *words = c->state.arguments;
	char name[64] = "";

	if (c->site->family == STP_FAMILY_SYSCALL) {
		stp_owe_work(c, sizeof(stp_functions_32) * STP_COST_OF_COMPARISON);
		stp_name_syscall_function(name, sizeof(name), words[STP_SYSCALL_NUMBER],
					  words[STP_SYSCALL_IS_32_BIT]);
	}
	stp_string_set(result, name);
}
