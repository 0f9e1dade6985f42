/* SPDX-License-Identifier: GPL-2.0 */
/* What a module learns about system calls from the kernel's headers, for BPF. */
#ifndef STP_ARCH_BPF_SYSCALLS_H
#define STP_ARCH_BPF_SYSCALLS_H

#define __NR_exit 93
#define __NR_exit_group 94

/* These bound the registers that hold arguments. */
#define STP_FIRST_SYSCALL_REGISTER STP_X1
#define STP_FIRST_SYSCALL_REGISTER_32 STP_X1
#define STP_LAST_SYSCALL_REGISTER STP_ORIG_X0
#define STP_SYSCALL_NUMBER_OFFSET STP_OFFSET(pt_regs, syscallno)

#define STP_SYSCALL_FUNCTION_PREFIX "__arm64_sys_"
/* clang-format off */
#define STP_RENAMED_SYSCALLS \
	{ "fstat", "newfstat" }, { "uname", "newuname" }, { "sendfile", "sendfile64" }, \
	{ "umount2", "umount" }, { "fadvise64", "fadvise64_64" }, \
	{ "personality", "arm64_personality" }
/* clang-format on */

struct pt_regs {
	stp_u64 regs[STP_SP], sp, pc, pstate, orig_x0;
};

/* A task starts with its thread_info. */
STP_INLINE _Bool is_compat_task(void)
{
	const int is_32_bit = 22;
	stp_u64 flags;

	bpf_read_kernel(&flags, sizeof(flags), bpf_task() + STP_OFFSET(thread_info, flags));
	return flags >> is_32_bit & 1;
}

#endif
