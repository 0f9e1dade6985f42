/* SPDX-License-Identifier: GPL-2.0 */
/* What a module learns about system calls from the kernel's headers, for BPF. */
#ifndef STP_ARCH_BPF_SYSCALLS_H
#define STP_ARCH_BPF_SYSCALLS_H

#define __NR_exit 60
#define __NR_exit_group 231

/* These bound the registers that hold arguments. */
#define STP_FIRST_SYSCALL_REGISTER STP_R10
#define STP_FIRST_SYSCALL_REGISTER_32 STP_RBP
#define STP_LAST_SYSCALL_REGISTER STP_RDI
#define STP_SYSCALL_NUMBER_OFFSET (STP_ORIG_RAX * sizeof(stp_u64))

#define STP_SYSCALL_FUNCTION_PREFIX "__x64_sys_"
/* clang-format off */
#define STP_RENAMED_SYSCALLS \
	{ "stat", "newstat" }, { "fstat", "newfstat" }, { "lstat", "newlstat" }, \
	{ "uname", "newuname" }, { "sendfile", "sendfile64" }, { "umount2", "umount" }
/* clang-format on */

/* A 64-bit program can make such a call too. A task starts with its thread_info. */
STP_INLINE _Bool in_ia32_syscall(void)
{
	const stp_u32 is_compat = 0x2;
	stp_u64 status;

	/* A whole word is read faster than half of one. */
	bpf_read_kernel(&status, sizeof(status), bpf_task() + STP_OFFSET(thread_info, status));
	return status & is_compat;
}

#endif
