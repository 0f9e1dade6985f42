/* SPDX-License-Identifier: GPL-2.0 */
/* What each kind of handler knows about its own hit. c->probe_type says which member is live. */
#ifndef STP_ABI_PROBE_STATE_H
#define STP_ABI_PROBE_STATE_H

#include "types.h"

#define STP_MAX_ARGUMENTS 12

/* Of the Prometheus metric that is being written to $value. */
struct stp_metric_state {
	stp_u32 series_start, name_length;
	stp_u32 first_bucket, end_bucket;
	stp_u8 has_labels, has_type;
};

/* $value */
struct stp_procfs_state {
	char *buffer;
	stp_u32 length;
	stp_u32 capacity;
	stp_u8 was_cut;
	struct stp_metric_state metric;
};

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
	struct stp_procfs_state procfs;
};

enum stp_netfilter_argument {
	STP_NETFILTER_HOOK,
	STP_NETFILTER_SKB,
	STP_NETFILTER_IN,
	STP_NETFILTER_OUT,
	STP_NETFILTER_VERDICT,
};

#endif
