/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What only the kernel can do; common/portable/code.hpp has the list. A size is at most
 * STP_BPF_MOST_HELPER_BYTES, and a failure is a negative errno. Give 0 for `unused`.
 */
#ifndef STP_BPF_HELPERS_H
#define STP_BPF_HELPERS_H

#include "../abi/types.h"

/* A failure leaves zeros. */
long bpf_read_kernel(void *to, stp_size bytes, stp_u64 from);
long bpf_read_user(void *to, stp_size bytes, stp_u64 from);
/* These give the length with the NUL. */
long bpf_read_kernel_text(char *to, stp_size bytes, stp_u64 from);
long bpf_read_user_text(char *to, stp_size bytes, stp_u64 from);
/* `bytes` is not 0. */
long bpf_write_user(stp_u64 to, const void *from, stp_size bytes);
/* Within the heap, from the front. */
long bpf_copy(void *to, stp_size bytes, const void *from);

#define STP_BPF_NO_WAKEUP 1
long bpf_output(long unused, const void *bytes, stp_size length, stp_u64 flags);
long bpf_message(long unused, const void *bytes, stp_size length, stp_u64 flags);
#define STP_BPF_BYTES_WAITING 0
#define STP_BPF_RING_BYTES 1
stp_u64 bpf_query_output(long unused, stp_u64 question);
stp_u64 bpf_query_messages(long unused, stp_u64 question);

stp_u64 bpf_monotonic_ns(void);
stp_u64 bpf_jiffies(void);
/* The first of each pair is in the upper half. */
stp_u64 bpf_pid_and_tid(void);
stp_u64 bpf_gid_and_uid(void);
/* 16 bytes. */
long bpf_task_name(char *to, long unused);
stp_u64 bpf_task(void);
stp_u64 bpf_cpu(void);
stp_u64 bpf_cgroup(void);
long bpf_send_signal(long signal);
/* Gives the bytes of addresses that it wrote. */
long bpf_stack(long unused, void *to, stp_size bytes, stp_u64 flags);
/* Writes it as "name+0x10/0x80 [module]". */
long bpf_name_address(char *to, stp_size bytes, long unused, const stp_u64 *address,
		      long also_unused);
/* Where the current thread's registers of user space are saved. Store it before any other use. */
stp_u64 bpf_task_registers(long unused);

/* Only where staprun interprets the code. In the kernel it gives 0. */
long bpf_ask_host(long request, long first, long second, long third, long fourth);
/* Ends the hit from any depth. */
__attribute__((noreturn)) void bpf_halt(void);

#endif
