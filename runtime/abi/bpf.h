/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a script for --runtime=bpf shares with the program that hosts it. Built scripts outlive
 * releases, so a change to these layouts needs a new STP_BPF_VERSION. An address is a heap offset.
 */
#ifndef STP_ABI_BPF_H
#define STP_ABI_BPF_H

#include "control.h"

#define STP_BPF_VERSION 1

#define STP_BPF_REGISTERS 40
#define STP_BPF_HOOK_WORDS 36
/* A hit may interrupt or preempt another, so each CPU has several runners. */
#define STP_BPF_RUNNERS_PER_CPU 4
#define STP_BPF_RUNNER_BYTES 1024
/* The most that one call of a helper moves. */
#define STP_BPF_MOST_HELPER_BYTES 0x7fff

/* The state of one hit's code. The register gp points to it. */
struct stp_runner {
	stp_u64 registers[STP_BPF_REGISTERS];
	stp_u32 is_busy;
	stp_u32 next_piece, piece_after_request;
	stp_u32 result; /* What the kernel's hook is given back. */
	stp_u64 stack_top;
	stp_u64 kernel_stack; /* Where the program's own frame is. */
	/* From the hook: which of its attachments fired, and its context, in the kernel's memory.
	 */
	stp_u64 cookie, hook_context;
	/* Those words of that context that the host asked for, where it asked for them. */
	stp_u64 words[STP_BPF_HOOK_WORDS];
};

struct stp_bpf_shared {
	stp_u64 heap_used, heap_bytes;
	stp_u64 room_to_grow; /* For arrays and the like. */
	stp_u64 stack_bytes;
	stp_u64 runners;
	stp_u64 realtime_offset;
	stp_u64 hits_without_runner;
	stp_u32 cpu_count;
	stp_u32 wants_exit;
	stp_u32 runs_life_in_kernel, is_emulated;
	stp_s32 target, controller, record_form;
	struct stp_timezone_message timezone;
	struct stp_remote_id_message remote;
	char name[STP_MODULE_NAME_LEN];
};

/* For bpf_ask_host(). */
enum stp_bpf_request {
	STP_BPF_RUN_IN_KERNEL = 1,   /* A function and its argument, for stp_bpf_on_life(). */
	STP_BPF_STACK_OF_THREAD = 8, /* Its ID, and room for so many frames. Gives their count. */
};

/* A timer's program gives this back if the CPU was in a handler, and the tick is still due. */
#define STP_BPF_TRY_AGAIN 1

#endif
