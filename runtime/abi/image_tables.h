/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tables that staprun makes of a program or library (an image) and sends to a module. Places
 * are offsets in the file, and every table is sorted by them. As in control.h, layouts never
 * change.
 */
#ifndef STP_ABI_IMAGE_TABLES_H
#define STP_ABI_IMAGE_TABLES_H

#include "types.h"

/*
 * How to get from a frame to its caller's. A frame's address is the caller's stack pointer. Rows
 * never leave the machine that they were made on, so each architecture reads them in its own way.
 */
enum stp_unwind_rule {
	STP_UNWIND_UNKNOWN, /* Try the frame pointer. */
	STP_UNWIND_OUTERMOST,
	STP_UNWIND_DIRECT,   /* The frame is at base + offset. x86 has the return address below. */
	STP_UNWIND_INDIRECT, /* The frame is at the word at base + offset, plus `extra`. */
	STP_UNWIND_LINKAGE,  /* Direct, but a word higher from byte `extra` of each 16-byte stub. */
	STP_UNWIND_REGISTER, /* Direct, but the return address is in the register `extra`. */
	STP_UNWIND_SIGNAL,   /* The stack holds the kernel's ucontext. */
	STP_UNWIND_GO,	     /* On arm64: a frame of `offset` bytes, as Go lays it out. */
};

/* A saved register is `slot` bytes from the frame's address, or else as one of these says. */
#define STP_SLOT_UNCHANGED 0
#define STP_SLOT_LOST 1
#define STP_SLOT_AT_FP 2 /* In the word that the frame pointer points to. */
/* On arm64, this and above: `slot - STP_SLOT_AT_BASE` bytes above the base. For large frames. */
#define STP_SLOT_AT_BASE 8

/* Holds until the next row. */
struct stp_unwind_row {
	stp_u32 place;
	stp_s32 offset;
	short fp_slot;	   /* rbp, or x29 */
	short second_slot; /* rbx, or the link register */
	short extra;
	stp_u8 rule;
	stp_u8 base; /* An enum stp_register. */
};

/*
 * A name is the offset of a C string in the image's text. A row of size 0 is no symbol, and holds
 * until the next row: a function that is named by its address or, with an empty name, a gap.
 */
struct stp_symbol_row {
	stp_u32 place;
	stp_u32 size;
	stp_u32 name;
};

/* Holds until the next row. Line 0 is no line. */
struct stp_line_row {
	stp_u32 place;
	stp_u32 line;
	stp_u32 file_name;
};

#define STP_VDSO_DESCRIPTOR (-1)
/* A request with this is followed by a struct stp_generated_code. An empty reply means no change.
 */
#define STP_GENERATED_DESCRIPTOR (-2)
#define STP_MAX_TABLES_BYTES (512 << 20)

/*
 * STP_IMAGE_TABLES. The three tables follow in this order, and then the text, which starts with
 * the image's path and ends with a NUL. Later tables for an image replace earlier ones.
 */
struct stp_tables_message {
	stp_s32 descriptor; /* The image, open in the sender. */
	stp_u32 unwind_rows;
	stp_u32 symbol_rows;
	stp_u32 line_rows;
	stp_u32 text_bytes;
};

/*
 * STP_SERVE_IMAGES is empty. The thread that sends it does nothing but answer the control file's
 * POLLRDBAND, which means that images are wanted. Processes wait for tables only while that thread
 * can run. While it cannot, the module sends STP_IMAGES_WANTED.
 */

/*
 * STP_OPEN_IMAGE. The module opens the next image that it wants in the sender, and stores the
 * descriptor, an int, at this address there. The write fails with ENOENT if it wants none. Either
 * way it stops waiting for the image that it gave out before.
 */
struct stp_open_image_message {
	stp_u64 descriptor_address;
};

/* STP_INTERPRETER comes before the tables of an image that holds a Python of a known version. */
struct stp_interpreter_message {
	stp_s32 descriptor;
	stp_u32 version; /* Py_Version */
	stp_s64 runtime; /* Where _PyRuntime would be in the file, were it mapped as the code is. */
};

/*
 * The code that a process has generated within one window of its addresses counts as an image,
 * whose places are offsets in that window.
 *
 * STP_TAKE_GENERATED_CODE is a 64-bit address in the sender, where the module stores the next such
 * image that it has met. The write fails with ENOENT if there is none. STP_GENERATED_TABLES is the
 * key and then the payload of STP_IMAGE_TABLES, and fails with ENOENT if that image is forgotten.
 */
#define STP_GENERATED_WINDOW (1ULL << 32)

struct stp_generated_code {
	stp_u64 key;
	stp_u64 window_start;
	stp_s32 process;
	stp_u32 is_final; /* Only from a program: it will not ask again. */
};

/*
 * A --runtime=user script that samples gets two more sockets. It writes a request on the first, and
 * sends STP_IMAGES_WANTED; the reply is a 64-bit length and the payload of STP_IMAGE_TABLES. The
 * second leads to staprun's collector of a -c command's samples. With -x it is not connected.
 */
#define STP_USER_TABLES_FD 5
#define STP_USER_SAMPLERS_FD 6

struct stp_tables_request {
	stp_s32 process;
	stp_s32 descriptor;
};

#endif
