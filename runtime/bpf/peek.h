/* SPDX-License-Identifier: GPL-2.0 */
/* Reading the kernel's own variables and structures, and how it was configured. */
#ifndef STP_BPF_PEEK_H
#define STP_BPF_PEEK_H

#include "../abi/services.h"
#include "hit.h"
#include "kernel.h"

/* An option's number; 1 for y or m, and 0 if it is not set. */
#define STP_CONFIG(option) STP_KERNEL_FACT(config$##option)
#define STP_KERNEL_IS_AT_LEAST(major, minor) STP_KERNEL_FACT(since$##major##$##minor)

/* Where _stext is. The host looks it up only for a script that uses it. */
extern const stp_u64 stp_bpf_kernel_text;

/* Some kernels count their per-CPU variables from 0, and those do not move with the rest. */
#define STP_KERNEL_SYMBOL(name)                                                                    \
	(STP_KERNEL_FACT(symbol$##name) + STP_KERNEL_FACT(moves$##name) * stp_bpf_kernel_text)

/* 0 if it cannot be read. */
static inline stp_u64 stp_peek(stp_u64 address, stp_size bytes)
{
	stp_u64 value = 0;

	bpf_read_kernel(&value, bytes, address);
	return value;
}

#define STP_PEEK(type, pointer, structure, member)                                                 \
	((type)stp_peek((stp_u64)(pointer) + STP_OFFSET(structure, member), sizeof(type)))

/* For a pointer that a script gave: the first that cannot be read is an error. */
static inline stp_u64 stp_load_in_turn(struct stp_context *c, stp_u64 address, stp_size bytes)
{
	return c->last_error ? 0 : stp_load(c, STP_KERNEL_SPACE, address, bytes);
}

#define STP_LOAD(type, pointer, structure, member)                                                 \
	((type)stp_load_in_turn(c, (pointer) + STP_OFFSET(structure, member), sizeof(type)))

static inline stp_u64 stp_per_cpu_offset(stp_u64 cpu)
{
	return stp_peek(STP_KERNEL_SYMBOL(__per_cpu_offset) + cpu * sizeof(long), sizeof(long));
}

#endif
