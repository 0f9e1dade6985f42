/* SPDX-License-Identifier: GPL-2.0 */
/* Where handlers run. Sites are data: the runtime's probe families read them and attach. */
#ifndef STP_ABI_SITES_H
#define STP_ABI_SITES_H

#include "types.h"

struct stp_context;
typedef void (*stp_handler)(struct stp_context *c);

/* A site of family STP_FAMILY_X keeps its details in the member of struct stp_site named x. */
enum stp_family {
	STP_FAMILY_LIFE,
	STP_FAMILY_TIMER,
	STP_FAMILY_KPROBE,
	STP_FAMILY_TRACEPOINT,
	STP_FAMILY_PERF,
	STP_FAMILY_WATCHPOINT,
	STP_FAMILY_PROCFS,
	STP_FAMILY_NETFILTER,
	STP_FAMILY_UPROBE,
	STP_FAMILY_PROCESS,
	STP_FAMILY_SYSCALL,
	STP_FAMILY_COUNT,
};

enum stp_anchor_kind {
	STP_ANCHOR_KERNEL,
	STP_ANCHOR_MODULE,
	STP_ANCHOR_PROGRAM,
};

/* An address that is known only at run time. Every other address is an anchor plus an offset. */
struct stp_anchor {
	enum stp_anchor_kind kind;
	/* "kernel", a module's name with underscores, or a program's or library's real path. */
	const char *image;
	/*
	 * Kernel: "_stext". Module: a symbol whose name is unique there, one for each section.
	 * Program: none; the anchor is the load bias in the current process.
	 */
	const char *symbol;
	/*
	 * Module: tells builds apart. It is the wrapping sum of (st_value - the anchor's) * 31 +
	 * st_size over the named STT_FUNC and STT_OBJECT symbols of the anchor's section.
	 */
	stp_u64 layout_checksum;
	/* Kernel and program: in hexadecimal, or "". */
	const char *build_id;
	/* Where the build ID's bytes are: from _stext in the kernel, from the start of a file. */
	stp_s64 build_id_offset;
	/* Program: the link-time address minus the file offset in its executable segment. */
	stp_s64 text_delta;
};

enum stp_life_event {
	STP_LIFE_BEGIN,
	STP_LIFE_END,
	STP_LIFE_ERROR,
};

/* Life sites stand in the table in the order in which they run. */
struct stp_life_site {
	enum stp_life_event event;
	stp_s64 sequence;
};

/* In nanoseconds, or in jiffies. Each period is moved by up to `spread` either way. */
struct stp_timer_site {
	stp_s64 period;
	stp_s64 spread;
	stp_u8 in_jiffies;
};

struct stp_kprobe_site {
	/* With no anchor, the offset is an absolute address. */
	const struct stp_anchor *anchor;
	stp_s64 offset;
	/* NULL, or the functions that an absolute address must not lie in, each between spaces. */
	const char *hazards;
	stp_u32 max_active; /* 0 for the default. */
	stp_u8 is_return;
	stp_u8 is_function_start; /* Then ftrace may stand in for a kprobe. */
	stp_u8 may_be_refused;	  /* It came from a wildcard, so the script runs without it. */
};

/* The tracepoint's name is the site's label, and its system the site's group. */
struct stp_tracepoint_site {
	const char *module;	/* NULL for the kernel's own. */
	stp_u32 argument_count; /* In machine words. */
};

struct stp_perf_site {
	stp_u32 type;
	stp_u64 config;
	stp_u64 period;
	stp_u64 frequency;   /* In hertz; used in place of the period if it is not 0. */
	const char *process; /* NULL for all, "" for the target, or a real path. */
	const char *counter; /* Its name for @perf(), if it counts rather than samples. */
};

struct stp_watchpoint_site {
	/* With no anchor, the offset is an absolute address. */
	const struct stp_anchor *anchor;
	stp_s64 offset;
	stp_u32 length;
	stp_u8 on_read_too;
	stp_u8 in_process; /* The address is in the process `pid`, or in the target if that is 0. */
	stp_s32 pid;
};

struct stp_procfs_site {
	const char *path;
	stp_u32 mode;
	stp_u32 max_size; /* 0 for the default. */
	stp_u8 is_write;
};

struct stp_netfilter_site {
	stp_u32 protocol_family;
	stp_u32 hook;
	stp_s32 priority;
};

struct stp_uprobe_site {
	const struct stp_anchor *anchor; /* The file that holds the instruction. */
	stp_u64 address;		 /* At link time. */
	stp_u64 file_offset;
	stp_u64 semaphore_offset; /* In the file; 0 for none. */
	const char *process;	  /* If not NULL, only in processes that run this real path. */
	stp_s32 pid;		  /* If not 0, only in this process. */
	stp_u8 is_return;
	stp_u8 may_be_refused;
};

enum stp_process_event {
	STP_PROCESS_BEGIN,
	STP_PROCESS_END,
	STP_THREAD_BEGIN,
	STP_THREAD_END,
	STP_PROCESS_SYSCALL,
	STP_PROCESS_SYSCALL_RETURN,
	STP_PROCESS_INSTRUCTION,
	STP_PROCESS_BLOCK,
};

struct stp_process_site {
	enum stp_process_event event;
	const char *process; /* As in struct stp_uprobe_site. */
	stp_s32 pid;
};

/* The call's name is the site's label. The formats are those of syscall_formats.h. */
struct stp_syscall_site {
	stp_u64 formats;
	stp_s32 number, number_32; /* -1 where the ABI lacks the call. */
	stp_u32 max_active;
	stp_u8 result_format;
	stp_u8 is_any; /* Then it fires for every number. */
	stp_u8 is_return;
	stp_u8 may_write; /* The handler may change the arguments or the result. */
};

/* Any of the strings may be NULL. */
struct stp_site {
	stp_handler handler;
	/*
	 * Of a return probe: runs at the function's entry and fills entry_size bytes at
	 * c->entry_data, which `handler` then finds there.
	 */
	stp_handler entry_handler;
	stp_u32 entry_size;
	enum stp_family family;
	/*
	 * If not NULL, the handler does nothing while this is 0, so a family may disarm the site.
	 * The script's update_conditions handler keeps it current.
	 */
	const stp_u8 *condition;
	const char *point;    /* pp() */
	const char *name;     /* pn() */
	const char *function; /* ppfunc() */
	const char *label;    /* $$name */
	const char *group;    /* $$system or $$provider */
	const char *place;    /* In the script, as file:line:column. */
	union {
		struct stp_life_site life;
		struct stp_timer_site timer;
		struct stp_kprobe_site kprobe;
		struct stp_tracepoint_site tracepoint;
		struct stp_perf_site perf;
		struct stp_watchpoint_site watchpoint;
		struct stp_procfs_site procfs;
		struct stp_netfilter_site netfilter;
		struct stp_uprobe_site uprobe;
		struct stp_process_site process;
		struct stp_syscall_site syscall;
	};
};

#endif
