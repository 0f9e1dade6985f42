/* SPDX-License-Identifier: GPL-2.0 */
/* Where handlers run. Sites are data: the runtime's probe families read them and attach. */
#ifndef STP_ABI_SITES_H
#define STP_ABI_SITES_H

#include "types.h"

struct stp_context;
typedef void (*stp_handler)(struct stp_context *c);

/*
 * The families that the platform attaches, in that order: X(NAME, name). A site of
 * STP_FAMILY_NAME keeps its details in the member `name`.
 */
#define STP_ATTACHED_FAMILIES(X)                                                                   \
	X(TIMER, timer)                                                                            \
	X(KPROBE, kprobe)                                                                          \
	X(TRACEPOINT, tracepoint)                                                                  \
	X(PERF, perf)                                                                              \
	X(WATCHPOINT, watchpoint)                                                                  \
	X(PROCFS, procfs)                                                                          \
	X(NETFILTER, netfilter)                                                                    \
	X(UPROBE, uprobe)                                                                          \
	X(PROCESS, process)                                                                        \
	X(SYSCALL, syscall)

#define STP_FAMILY_CONSTANT(NAME, name) STP_FAMILY_##NAME,
enum stp_family {
	STP_FAMILY_LIFE,
	STP_ATTACHED_FAMILIES(STP_FAMILY_CONSTANT) STP_FAMILY_COUNT,
};

enum stp_anchor_kind {
	STP_ANCHOR_KERNEL,
	STP_ANCHOR_MODULE,
	STP_ANCHOR_PROGRAM,
};

/* A stretch of a program's file, and the CRC-32 that it had when the script was translated. */
struct stp_file_part {
	stp_u64 offset, bytes;
	stp_u32 crc;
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
	/* Module: where a symbol of data is, for a kernel that keeps only those of code. Or NULL.
	 */
	const char *data_section;
	stp_s64 offset_in_section;
	/* Module: its section is freed once the module's init function has returned. */
	stp_u8 is_in_init;
	/* In hexadecimal, or "". */
	const char *build_id;
	/* Where the build ID's bytes are: from _stext in the kernel, from the start of a file. */
	stp_s64 build_id_offset;
	/* Program: the link-time address minus the file offset in its executable segment. */
	stp_s64 text_delta;
	/* Program: its code and data. A build ID may be missing, or the same in every build. */
	const struct stp_file_part *parts;
	stp_u32 part_count;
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

/* The cheapest hook that gives all the sites at one function's start what they use. */
enum stp_function_hook {
	STP_HOOK_KPROBE,
	STP_HOOK_FTRACE,     /* For entries. It has the arguments, and what a stack needs. */
	STP_HOOK_TRAMPOLINE, /* For returns, and their functions' entries. It has the result too. */
};

/* A trampoline copies this many of a function's arguments from the stack, at most. */
#define STP_MOST_STACK_ARGUMENTS 6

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
	stp_u8 is_optional;	  /* It has a '?', so the same goes. */
	stp_u8 hook;		  /* A kprobe stands in for one that is taken or missing. */
	stp_u8 stack_arguments;	  /* In words. */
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
	stp_u8 is_unbounded; /* See long_reads.h. */
};

struct stp_netfilter_site {
	stp_u32 protocol_family;
	stp_u32 hook;
	stp_s32 priority;
};

/* How a site learns that a call has returned. No way here changes the program's stack. */
enum stp_return_catch {
	STP_RETURN_NOT_CAUGHT, /* It is no return probe. */
	STP_RETURN_AT_EXITS,   /* By its waypoints. */
	STP_RETURN_IN_CALLER,  /* By a breakpoint at the return address, put there at the entry. */
};

enum stp_waypoint_kind {
	STP_WAYPOINT_RETURN,
	STP_WAYPOINT_LOOP,	/* A jump to the function's own start, which is no new call. */
	STP_WAYPOINT_TAIL_CALL, /* A jump to a function whose exits are waypoints too. */
	STP_WAYPOINT_DEPARTURE, /* A jump to other code. The return is then caught in the caller. */
	STP_WAYPOINT_CATCH,	/* The start of a function that is called to catch an exception. */
	STP_WAYPOINT_SETJMP,	/* The start of one whose return address longjmp() goes to. */
	STP_WAYPOINT_INIT,	/* Of a marker: the file's first code. See stray_semaphore. */
};

/* An instruction, in the site's file, that tells what has become of a call. */
struct stp_waypoint {
	stp_u64 file_offset;
	stp_u8 kind;
	stp_u8 is_in_callee; /* A call gets here only after a tail call. */
	/* The rest is of jumps. This is 1 more than the condition's code, or 0 for none. */
	stp_u8 condition;
	/*
	 * The target is base + index * scale + displacement, or is stored there. Registers are 1
	 * more than their enum stp_register, or 0 for none. STP_PC is the jump's own address.
	 * A return's displacement is the bytes of arguments that it pops.
	 */
	stp_u8 base, index, scale, is_stored;
	/* If it tests this register and not the flags, the code is 0 for bits that are all clear.
	 */
	stp_u8 tested, first_bit, last_bit;
	stp_s32 displacement;
};

struct stp_uprobe_site {
	const struct stp_anchor *anchor; /* The file that holds the instruction. */
	stp_u64 address;		 /* At link time. */
	stp_u64 file_offset;
	stp_u64 semaphore_offset; /* In the file; 0 for none. */
	/*
	 * If two writable segments share the semaphore's page, the kernel raises the copy in the
	 * first while the file is being loaded. This is its distance from the real one, which lies
	 * at the displacement of the INIT waypoint.
	 */
	stp_s64 stray_semaphore;
	const char *process; /* If not NULL, only in processes that run this real path. */
	stp_s32 pid;	     /* If not 0, only in this process. */
	stp_u8 may_be_refused;
	/* The rest is of sites at a function's entry. */
	stp_u8 return_catch;
	stp_u8 is_in_goroutine; /* A register holds the goroutine, whose stack may move. */
	stp_u32 function_size;
	stp_u32 waypoint_count;
	const struct stp_waypoint *waypoints;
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

#define STP_FAMILY_MEMBER(NAME, name) struct stp_##name##_site name;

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
		STP_ATTACHED_FAMILIES(STP_FAMILY_MEMBER)
	};
};

#endif
