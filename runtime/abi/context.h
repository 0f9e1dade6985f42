/* SPDX-License-Identifier: GPL-2.0 */
/* The state of the handler that is running on one CPU. Embedded C knows it as CONTEXT. */
#ifndef STP_ABI_CONTEXT_H
#define STP_ABI_CONTEXT_H

#include "probe_state.h"
#include "probe_types.h"
#include "processor.h"
#include "sites.h"
#include "strings.h"

#define STP_ERROR_BYTES 5120

struct pt_regs;

/* Bits of stp_context.cached: what was worked out earlier in this hit. */
#define STP_CACHED_MATCH 0x1
#define STP_CACHED_KERNEL_STACK 0x2
#define STP_CACHED_USER_STACK 0x4
#define STP_CACHED_MAPPINGS 0x8
#define STP_CACHED_REGPARM 0x30	 /* A number: what regparm() was given. */
#define STP_CACHED_LONG_HIT 0x40 /* It has gone past the first slice of its budget. */
#define STP_CACHED_BUDGET_IS_SPENT 0x80
#define STP_CACHED_MEMORY_IS_SPENT 0x100 /* That is what the pending error says. */
#define STP_CACHED_THREAD 0x200
#define STP_CACHED_MEASURED 0x400 /* Under BPF: it is timed, for overload protection. */
#define STP_CACHED_WAIT 0x800	  /* Under BPF: it has waited long for a lock. */
#define STP_CACHED_TRACE_RECORD 0x4000
#define STP_CACHED_SOURCE_STACK 0x8000

/* abi/locks.h uses it. */
struct stp_lock {
	int holders; /* The number of readers, or STP_LOCK_WRITER. */
	int queued;  /* Those who have waited long. While there are any, only they may take it. */
	stp_u32 next_ticket, ticket_served;
};

struct stp_context {
	/* Set by the probe family before each hit. */
	const struct stp_site *site;
	int probe_type;
	struct pt_regs *regs; /* NULL where a probe has none. */
	void *entry_data;
	union stp_probe_state state;

	/* Not NULL while the handler unwinds from an error. Natives set it through stp_fail(). */
	const char *last_error;
	const char *error_place;
	_Bool error_place_is_users;

	int busy;
	int cpu;
	stp_u32 cached;
	stp_u32 nesting;
	/* Of the current slice, and beyond it; see budget.h. */
	stp_s64 actions_left, work_left;
	stp_s64 actions_held_back, work_held_back;
	/* A function that finds the stack pointer below this calls no other. */
	unsigned long stack_floor;
	/* Where on the stack that the CPU last used a hit has room to start. */
	unsigned long roomy_stack_start, roomy_stack_bytes;
	int hits_until_measured;
	struct stp_lock tally_lock;

	void *frames; /* The string locals of the handler and the functions that it calls. */
	char *print_start, *print_at, *print_end;
	struct stp_string *scratch; /* For one native at a time. */
	struct stp_string *tokens;  /* What tokenize() has left. */
	stp_u32 tokens_used;
	stp_u64 random_state;
	char *thread_values;
	struct stp_matcher *matcher;
	struct stp_recorder *recorder;
	struct stp_context *next;
	void *platform; /* The kernel's or the process's own state for this CPU. */

	/* Filled in only for embedded C, under the names that it expects. */
	struct pt_regs *kregs, *uregs;
	int user_mode_p;
	const char *probe_point, *probe_name, *last_stmt;

	char error_buffer[STP_ERROR_BYTES];
	stp_s64 shares[]; /* Of the tallies. */
};

#endif
