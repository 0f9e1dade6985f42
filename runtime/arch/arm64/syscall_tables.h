/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's own tables of system calls, as lines of a number and a function. */
#ifndef STP_ARCH_SYSCALL_TABLES_H
#define STP_ARCH_SYSCALL_TABLES_H

/* Before Linux 6.11 the two tables give the same macros different values. */
#pragma GCC system_header

#include <linux/stringify.h>

#undef __SYSCALL
#define __SYSCALL(number, function) "\n" __stringify(number) " " __stringify(function)

/* As arch/arm64/kernel/sys.c has it. */
#define sys_personality sys_arm64_personality
#define __SYSCALL_WITH_COMPAT(number, native, compat) __SYSCALL(number, native)
static const char stp_functions_64[] = ""
#if __has_include(<asm/syscall_table_64.h>)
#include <asm/syscall_table_64.h>
#else
#include <asm/unistd.h>
#endif
	;
#undef sys_personality
#undef __SYSCALL_WITH_COMPAT

#define __SYSCALL_WITH_COMPAT(number, native, compat) __SYSCALL(number, compat)
static const char stp_functions_32[] = ""
#if __has_include(<asm/syscall_table_32.h>)
#include <asm/syscall_table_32.h>
#else
#include <asm/unistd32.h>
#endif
	;

/* Brings back the 64-bit numbers. */
#undef __SYSCALL
#include <asm/unistd.h>

#define STP_SYSCALL_PREFIX "__arm64_"
#define STP_SYSCALL_PREFIX_32 "__arm64_"
#define STP_RUNS_32_BIT_PROGRAMS IS_ENABLED(CONFIG_COMPAT)

#endif
