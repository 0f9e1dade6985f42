/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own tables of system calls, as lines of a number and a function. */
#ifndef STP_LINUX_COMPAT_SYSCALL_FUNCTIONS_H
#define STP_LINUX_COMPAT_SYSCALL_FUNCTIONS_H

#include <linux/kernel.h>
#include <linux/string.h>

#undef __SYSCALL
#define __SYSCALL(number, function) "\n" #number " " #function
#define __SYSCALL_NORETURN __SYSCALL
#define __SYSCALL_WITH_COMPAT(number, native, compat) __SYSCALL(number, compat)
#define __SYSCALL_COMMON __SYSCALL
#define __SYSCALL_64 __SYSCALL
#define __SYSCALL_I386 __SYSCALL
#define __SYSCALL_X32(number, function)

static const char stp_functions_64[] = ""
#if __has_include(<asm/syscalls_64.h>)
#include <asm/syscalls_64.h>
#endif
	;

static const char stp_functions_32[] = ""
#if __has_include(<asm/syscalls_32.h>)
#include <asm/syscalls_32.h>
#endif
	;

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
	snprintf(name, size, "__%s_%.*s", is_32_bit ? "ia32" : "x64", (int)strcspn(function, "\n"),
		 function);
	return true;
}

#define STP_RUNS_32_BIT_PROGRAMS IS_ENABLED(CONFIG_IA32_EMULATION)

#endif
