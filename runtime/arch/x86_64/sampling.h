/* SPDX-License-Identifier: GPL-2.0 */
/* What the sampler needs of the processor, inside a program and over perf events. */
#ifndef STP_ARCH_SAMPLING_H
#define STP_ARCH_SAMPLING_H

#include <asm/perf_regs.h>
#include <elf.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "registers.h"

#define STP_OWN_ELF_MACHINE EM_X86_64
#define STP_SYSTEM_LOADER "/lib64/ld-linux-x86-64.so.2"
#define STP_USER_ADDRESS_BITS 47
#define STP_LARGEST_PAGE_BYTES 4096
/* A function may keep data this far below the stack pointer. */
#define STP_RED_ZONE_BYTES 128
#define STP_SYS_FORK SYS_fork

/* The registers that a perf sample is to hold, and their order in it. */
#define STP_PERF_REGISTER_MASK (((2ULL << PERF_REG_X86_IP) - 1) | 0xffULL << PERF_REG_X86_R8)
#define STP_PERF_REGISTERS                                                                         \
	STP_RAX, STP_RBX, STP_RCX, STP_RDX, STP_RSI, STP_RDI, STP_RBP, STP_RSP, STP_RIP, STP_R8,   \
		STP_R9, STP_R10, STP_R11, STP_R12, STP_R13, STP_R14, STP_R15

/* `registers` is indexed by enum stp_register. */
static inline void stp_read_context(unsigned long *registers, const ucontext_t *context)
{
	static const unsigned char order[] = {
		STP_R8,	 STP_R9,  STP_R10, STP_R11, STP_R12, STP_R13, STP_R14, STP_R15, STP_RDI,
		STP_RSI, STP_RBP, STP_RBX, STP_RDX, STP_RAX, STP_RCX, STP_RSP, STP_RIP,
	};

	for (unsigned int i = REG_R8; i <= REG_RIP; i++)
		registers[order[i]] = context->uc_mcontext.gregs[i];
}

/* It takes six words, and gives the kernel's own result. */
static inline long stp_system_call(long number, const long *words)
{
	__asm__ volatile("mov %4, %%r10; mov %5, %%r8; mov %6, %%r9; syscall"
			 : "+a"(number)
			 : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]),
			   "r"(words[4]), "r"(words[5])
			 : "rcx", "r8", "r9", "r10", "r11", "memory");
	return number;
}

/*
 * The body of a signal handler that calls `function` on the stack whose top is in the thread-local
 * variable `stack`, unless that is null. Returning from the signal restores rbx.
 */
#define STP_CALL_ON_STACK(function, stack)                                                         \
	"endbr64\n"                                                                                \
	"mov %rsp, %rbx\n"                                                                         \
	"mov " stack "@gottpoff(%rip), %rax\n"                                                     \
	"mov %fs:(%rax), %rax\n"                                                                   \
	"test %rax, %rax\n"                                                                        \
	"cmovnz %rax, %rsp\n"                                                                      \
	"and $-16, %rsp\n"                                                                         \
	"call " function "\n"                                                                      \
	"mov %rbx, %rsp\n"                                                                         \
	"ret\n"

#endif
