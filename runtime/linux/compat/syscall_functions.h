/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the functions behind system calls. */
#ifndef STP_LINUX_COMPAT_SYSCALL_FUNCTIONS_H
#define STP_LINUX_COMPAT_SYSCALL_FUNCTIONS_H

#include <linux/kernel.h>
#include <linux/string.h>

#include "abi/processor.h"
#include STP_ARCH_FILE(syscall_tables.h)

/* Writes a name such as "__x64_sys_read". False if the table lacks the number. */
static inline bool stp_name_syscall_function(char *name, size_t size, int number, bool is_32_bit)
{
	const char *function;
	char start[16];

	snprintf(start, sizeof(start), "\n%d ", number);
	function = strstr(is_32_bit ? stp_functions_32 : stp_functions_64, start);
	if (!function)
		return false;
	function += strlen(start);
	snprintf(name, size, "%s%.*s", is_32_bit ? STP_SYSCALL_PREFIX_32 : STP_SYSCALL_PREFIX,
		 (int)strcspn(function, "\n"), function);
	return true;
}

#endif
