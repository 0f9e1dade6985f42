/* SPDX-License-Identifier: GPL-2.0 */
/* The descriptor through which generated C tells the runtime about its script. */
#ifndef STP_ABI_SCRIPT_H
#define STP_ABI_SCRIPT_H

#include "sites.h"

enum stp_value_kind {
	STP_LONG,
	STP_STRING,
	STP_AGGREGATE,
};

/* With a step of 0 it is logarithmic. */
struct stp_histogram_shape {
	stp_s64 low;
	stp_s64 step;
	stp_u32 first_bucket; /* Among the aggregate's. */
	stp_u32 bucket_count;
};

/* Of a cache in each context's shares; see shares.h. */
struct stp_cache_shape {
	stp_u32 offset;
	stp_u32 entry_count; /* A power of two, or 0. */
	stp_u32 entry_bytes;
};

struct stp_global {
	const char *name;
	/*
	 * A scalar: its value. An array or an aggregate: a pointer that the runtime fills in. NULL
	 * if each thread has its own.
	 */
	void *storage;
	enum stp_value_kind kind;
	stp_u32 key_count;   /* 0 for a scalar. */
	stp_u32 string_keys; /* A bit for each key. */
	stp_u32 capacity;
	const struct stp_histogram_shape *histograms;
	stp_u32 histogram_count;
	stp_u32 share_offset; /* In each context's shares; see tally.h. */
	stp_u8 has_shares;
	stp_u8 capacity_is_declared;
	stp_u8 grows; /* Past its capacity. */
	stp_u8 wraps;
	stp_u8 is_sorted;   /* By some foreach. */
	stp_u8 is_reported; /* Printed at exit. */
	stp_u8 tracks_variance;
	stp_u8 tracks_percentiles;
	struct stp_cache_shape element_cache, page_cache;
	stp_u32 slot_offset; /* In each stripe, or 0; see stripes.h. */
	stp_u32 thread_key;  /* The key that picks the stripe, counted from 0. */
};

/* Limits are values here and not macros, so that changing one does not rebuild the runtime. */
struct stp_limits {
	stp_s64 actions;	     /* MAXACTION */
	stp_s64 life_actions;	     /* MAXACTION_INTERRUPTIBLE */
	stp_s64 actions_per_element; /* What end and error probes get on top of that. */
	stp_s64 memory_bytes;	     /* STP_MAXMEMORY; 0 for no bound. */
	stp_s64 nesting;	     /* MAXNESTING */
	stp_s64 string_length;	     /* MAXSTRINGLEN - 1 */
	/* Arrays of a fixed size, and return probes, set aside room for strings this long. */
	stp_s64 usual_string_length;
	stp_s64 histogram_margin; /* HIST_ELISION */
	stp_s64 histogram_width;  /* HIST_WIDTH */
	stp_s64 errors;		  /* MAXERRORS */
	stp_s64 skipped;	  /* MAXSKIPPED */
	stp_s64 backtrace;	  /* MAXBACKTRACE */
	stp_s64 stack_room;	  /* MINSTACKSPACE */
	stp_s64 active_returns;	  /* KRETACTIVE; 0 for the default. */
	stp_s64 procfs_bytes;	  /* STP_PROCFS_BUFSIZE */
	stp_s64 buffer_megabytes; /* -s, for each CPU; 0 for the default. */
	/* A CPU may spend `threshold` of every `interval` cycles in handlers; 0 for no bound. */
	stp_s64 overload_threshold;
	stp_s64 overload_interval;
};

struct stp_script {
	struct stp_limits limits;
	const struct stp_site *sites;
	stp_u32 site_count;
	const struct stp_global *globals;
	stp_u32 global_count;
	const struct stp_anchor *anchors;
	stp_u32 anchor_count;
	const struct stp_line_table *line_tables;
	stp_u32 line_table_count;
	/*
	 * NULL, or a site whose handler recomputes every site's condition. The platform runs it
	 * after the begin probes and then on each tick, and rearms the sites whose conditions
	 * changed.
	 */
	const struct stp_site *update_conditions;
	stp_size frame_bytes;
	stp_size share_bytes;
	stp_size stripe_bytes;
	stp_size thread_bytes; /* Of the variables that each thread has for itself. */
	/* Of the largest regular expression. */
	stp_u32 regex_instructions;
	stp_u32 regex_groups;
	stp_u32 cut_literals;
	stp_u32 privilege; /* The STP_PRIVILEGE_* bit that the translator held the script to. */
	stp_u8 bulk_mode;
	stp_u8 asks_for_target_set;
	stp_u8 keeps_stacks;
	stp_u8 sends_stacks;	     /* See stack_records.h. */
	stp_u8 has_growing_handlers; /* Probes that cannot sleep write to an array that grows. */
	stp_u8 has_bursts;	     /* They do so in a loop. */
	stp_u8 gathers;		     /* Some handler calls stp_gather(). */
	stp_u8 keeps_long_strings;   /* See stp_keep_string(). */
	stp_u8 reads_trace_records;
	stp_u8 suppress_handler_errors;
	stp_u8 time_handlers; /* -t */
	stp_u8 skip_build_id_check;
	stp_u8 uses_only_kprobes; /* STP_KPROBES_ONLY */
};

extern const struct stp_script stp_script;

/*
 * The kernel's struct kernel_param, through which name=value sets a global at load time. The
 * runtime checks the layout when it is compiled, and defines stp_parameter_ops.
 */
struct stp_parameter {
	const char *name;
	const void *module;
	const void *ops;
	stp_u16 permissions;
	signed char level;
	stp_u8 flags;
	const struct stp_global *global;
};

#endif
