/* SPDX-License-Identifier: GPL-2.0 */
/* What the sampler needs of the processor, inside a program and over perf events. */
#ifndef STP_ARCH_SAMPLING_H
#define STP_ARCH_SAMPLING_H

#include <asm/perf_regs.h>
#include <elf.h>
#include <ucontext.h>

#include "registers.h"

#define STP_OWN_ELF_MACHINE EM_AARCH64
#define STP_SYSTEM_LOADER "/lib/ld-linux-aarch64.so.1"
#define STP_USER_ADDRESS_BITS 48
#define STP_LARGEST_PAGE_BYTES 65536
/* A function may keep data this far below the stack pointer. Only Go's do. */
#define STP_RED_ZONE_BYTES 8
/* There is no such call. */
#define STP_SYS_FORK (-1)

/* The registers that a perf sample is to hold, and their order in it. */
#define STP_PERF_REGISTER_MASK ((2ULL << PERF_REG_ARM64_PC) - 1)
#define STP_PERF_REGISTERS STP_DWARF_REGISTERS, STP_PC

/* `registers` is indexed by enum stp_register. */
static inline void stp_read_context(unsigned long *registers, const ucontext_t *context)
{
	for (unsigned int i = STP_X0; i <= STP_X30; i++)
		registers[i] = context->uc_mcontext.regs[i];
	registers[STP_SP] = context->uc_mcontext.sp;
	registers[STP_PC] = context->uc_mcontext.pc;
}

/* It takes six words, and gives the kernel's own result. */
static inline long stp_system_call(long number, const long *words)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = words[0];
	register long x1 __asm__("x1") = words[1];
	register long x2 __asm__("x2") = words[2];
	register long x3 __asm__("x3") = words[3];
	register long x4 __asm__("x4") = words[4];
	register long x5 __asm__("x5") = words[5];

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/*
 * The body of a signal handler that calls `function` on the stack whose top is in the thread-local
 * variable `stack`, unless that is null. Returning from the signal restores x19 and x20.
 */
#define STP_CALL_ON_STACK(function, stack)                                                         \
	"hint #34\n" /* bti c */                                                                   \
	"mov x19, sp\n"                                                                            \
	"mov x20, x30\n"                                                                           \
	"mrs x9, tpidr_el0\n"                                                                      \
	"adrp x10, :gottprel:" stack "\n"                                                          \
	"ldr x10, [x10, #:gottprel_lo12:" stack "]\n"                                              \
	"ldr x9, [x9, x10]\n"                                                                      \
	"cmp x9, #0\n"                                                                             \
	"csel x9, x9, x19, ne\n"                                                                   \
	"and sp, x9, #-16\n"                                                                       \
	"bl " function "\n"                                                                        \
	"mov sp, x19\n"                                                                            \
	"ret x20\n"

#endif
