/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What passes between a module and staprun. Built modules outlive releases: never renumber a
 * message or change a layout. One read or write of the control file is one message, a native
 * 32-bit type followed by its payload.
 */
#ifndef STP_ABI_CONTROL_H
#define STP_ABI_CONTROL_H

#include "types.h"

enum stp_message_type {
	STP_START = 0,
	STP_EXIT = 1,
	STP_OOB_DATA = 2,
	STP_SYSTEM = 3,
	STP_TRANSPORT = 4,
	STP_CONNECT = 5,
	STP_DISCONNECT = 6,
	STP_BULK = 7,
	STP_READY = 8,
	STP_RELOCATION = 9,
	STP_BUF_INFO = 10,
	STP_SUBBUFS_CONSUMED = 11,
	STP_REALTIME_DATA = 12,
	STP_REQUEST_EXIT = 13,
	STP_TZINFO = 14,
	STP_PRIVILEGE_CREDENTIALS = 15,
	STP_REMOTE_ID = 16,
	STP_MAX_CMD = 17, /* Not a message, and not the last number either. */
	STP_NAMESPACES_PID = 18,
	/* Spile's own. See image_tables.h. */
	STP_IMAGE_TABLES = 32,
	STP_IMAGES_WANTED = 33, /* From the module, and empty. */
	STP_OPEN_IMAGE = 34,
	STP_SERVE_IMAGES = 35,
	STP_STOP = 36,	      /* Empty. Does what exit() does. */
	STP_RECORD_FORM = 40, /* See records.h, for the next two also. */
	STP_ASK_RECORD_FORM = 41,
	STP_RECORDS_START = 42,
	STP_ASK_STACKS = 43, /* Empty. See stack_records.h, for the next also. */
	STP_IDENTIFY_IMAGE = 44,
	STP_TAKE_GENERATED_CODE = 45, /* See image_tables.h, for the next two also. */
	STP_GENERATED_TABLES = 46,
	STP_INTERPRETER = 47,
	STP_ATTACH = 48, /* Empty to the module, which answers with stp_attach_message. */
	STP_OWNER = 49,
	STP_IS_UNREAD = 50, /* Empty. The write fails if any output has ever been read. */
	STP_INPUT = 51,	    /* Only with --runtime=user. */
	STP_TARGET_CGROUP = 52,
};

#define STP_MODULE_NAME_LEN 128
#define STP_SYMBOL_NAME_LEN 128
#define STP_TZ_NAME_LEN 64
#define STP_REMOTE_URI_LEN 128

/* The longest payload that a module sends. */
#define STP_MAX_PAYLOAD 8184
#define STP_WARNING_PREFIX "WARNING: "
#define STP_ERROR_PREFIX "ERROR: "

/* In .modinfo. It tells a built script from any other file. */
#define STP_DESCRIPTION "A script compiled by Spile"

/* A module's files are STP_PROC_ROOT/NAME/.cmd and, for each possible CPU, trace0, trace1... */
#define STP_PROC_ROOT "/proc/systemtap"

/*
 * A script built for --runtime=user is a program. It gets name=value settings as arguments, the
 * control channel as a SOCK_SEQPACKET socket, and one pipe for all its records.
 */
#define STP_USER_CONTROL_FD 3
#define STP_USER_TRACE_FD 4

/*
 * The first byte of an INPUT message. A program that wants staprun's standard input sends the kinds
 * that it takes, and staprun answers with some of those, each followed by its text, and then with
 * an empty message. That makes the program ask again.
 */
enum stp_input_kind {
	STP_INPUT_CHARACTER = 1,
	STP_INPUT_LINE = 2,
};

/*
 * Precedes each record in a trace file. One sequence, from 1, spans all CPUs. It has gaps only
 * where records were overwritten with no reader. An empty record asks for the next output file.
 */
struct stp_record_header {
	stp_u32 sequence;
	stp_u32 length;
};

/* The reply's result is 0, or a negative errno if the script could not start. */
struct stp_start_message {
	stp_s32 target;
	stp_s32 result;
};

/* staprun always sends the one for "kernel" and "_stext". */
struct stp_relocation_message {
	char module[STP_MODULE_NAME_LEN];
	char section[STP_SYMBOL_NAME_LEN];
	stp_u64 address;
};

/* The offset is in seconds west of Greenwich, as in the C library's `timezone`. */
struct stp_timezone_message {
	stp_s64 offset;
	char name[STP_TZ_NAME_LEN];
};

#define STP_PRIVILEGE_STAPUSR 0x2
#define STP_PRIVILEGE_STAPSYS 0x4
#define STP_PRIVILEGE_STAPDEV 0x8

struct stp_credentials_message {
	stp_s32 groups;
};

struct stp_remote_id_message {
	stp_s32 id;
	char uri[STP_REMOTE_URI_LEN];
};

struct stp_namespaces_message {
	stp_s32 pid;
};

/* The sender's descriptor of a folder of cgroup 2. */
struct stp_cgroup_message {
	stp_s32 descriptor;
};

/* Whichever of TRANSPORT, REQUEST_EXIT and EXIT an earlier staprun may have taken follows it. */
struct stp_attach_message {
	stp_u32 last_sequence; /* A record up to this one that is in no trace file never will be. */
	stp_u32 has_started;
};

/*
 * The user for whom the script runs. Without it, that is whoever sends START. The module sends it
 * back ahead of its answer to ATTACH.
 */
struct stp_owner_message {
	stp_u32 uid;
};

#endif
