/* SPDX-License-Identifier: GPL-2.0 */
/* What each kind of handler knows about its own hit. c->probe_type says which member is live. */
#ifndef STP_ABI_PROBE_STATE_H
#define STP_ABI_PROBE_STATE_H

#include "types.h"

#define STP_MAX_ARGUMENTS 12

union stp_probe_state {
	/*
	 * Tracepoints: their arguments. System calls of a process: the number, then the six
	 * arguments or the result. Netfilter: see enum stp_netfilter_argument.
	 * Other system call probes: see enum stp_syscall_word.
	 */
	stp_u64 arguments[STP_MAX_ARGUMENTS];
	/* Kprobes, uprobes and their return probes. */
	struct {
		stp_u64 address; /* Of the probed instruction, or of the returning function. */
		stp_u64 return_address; /* Return probes only. */
	} code;
	/* $value */
	struct {
		char *buffer;
		stp_u32 length;
		stp_u32 capacity;
	} procfs;
};

enum stp_netfilter_argument {
	STP_NETFILTER_HOOK,
	STP_NETFILTER_SKB,
	STP_NETFILTER_IN,
	STP_NETFILTER_OUT,
	STP_NETFILTER_VERDICT,
};

#endif
