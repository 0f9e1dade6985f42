/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own tables of system calls, as lines of a number and a function. */
#ifndef STP_ARCH_SYSCALL_TABLES_H
#define STP_ARCH_SYSCALL_TABLES_H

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

#define STP_SYSCALL_PREFIX "__x64_"
#define STP_SYSCALL_PREFIX_32 "__ia32_"
#define STP_RUNS_32_BIT_PROGRAMS IS_ENABLED(CONFIG_IA32_EMULATION)

#endif
