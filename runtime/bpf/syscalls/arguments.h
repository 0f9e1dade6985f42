/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a system call's arguments from the registers that the kernel has saved. */
#ifndef STP_BPF_SYSCALLS_ARGUMENTS_H
#define STP_BPF_SYSCALLS_ARGUMENTS_H

#include "abi/syscall_formats.h"
#include "stand_in.h"
#include STP_ARCH_FILE(syscalls.h)

/* The words that the tracepoints sys_enter and sys_exit give. */
#define stp_saved_registers_of_call() (stp_runner->shared.words[0])
#define stp_number_or_result_of_call() (stp_runner->shared.words[1])

/* `registers` is indexed by enum stp_register. Of 32-bit arguments, the upper halves are junk. */
STP_INLINE void stp_pick_syscall_arguments(u64 *words, const u64 *registers, bool is_32_bit)
{
	const u8 wide[] = { STP_SYSCALL_REGISTERS }, narrow[] = { STP_SYSCALL_REGISTERS_32 };

#pragma unroll
	for (int i = 0; i < STP_SYSCALL_ARGUMENTS; i++)
		words[i] = registers[is_32_bit ? narrow[i] : wide[i]];
}

STP_INLINE void stp_read_syscall_arguments(u64 *words, bool is_32_bit)
{
	const u8 first[] = { STP_FIRST_SYSCALL_REGISTER, STP_FIRST_SYSCALL_REGISTER_32 };
	u64 registers[STP_LAST_SYSCALL_REGISTER + 1];
	size_t skipped = first[is_32_bit] * sizeof(u64);

	bpf_read_kernel((char *)registers + skipped, sizeof(registers) - skipped,
			stp_saved_registers_of_call() + skipped);
	stp_pick_syscall_arguments(words, registers, is_32_bit);
}

#endif
