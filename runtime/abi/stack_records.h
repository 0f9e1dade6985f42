/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How print_folded() sends a stack to staprun, which names its frames. As in control.h, layouts
 * never change.
 *
 * Only a script that answers STP_ASK_STACKS has these. A record of its trace files that starts
 * with a NUL is then marked: the next byte is its kind, and the rest depends on that.
 */
#ifndef STP_ABI_STACK_RECORDS_H
#define STP_ABI_STACK_RECORDS_H

#include "types.h"

enum stp_marked_kind {
	STP_MARKED_TEXT = 'T',	/* Text that happens to start with a NUL. */
	STP_MARKED_STACK = 'K', /* A 64-bit count, a label and its NUL, then entries. */
};

/* The innermost frame comes first. Numbers have 64 bits, and texts end with a NUL. */
enum stp_stack_entry {
	STP_ENTRY_NAME = 'N',	 /* A frame that the runtime has named, as it does the kernel's. */
	STP_ENTRY_FILE = 'F',	 /* The key of the next offsets' file, and its path or "". */
	STP_ENTRY_OFFSET = 'O',	 /* A frame, by a place inside its instruction in that file. */
	STP_ENTRY_UNKNOWN = 'U', /* A frame in no file. */
	STP_ENTRY_CUT = 'C',	 /* Stands for the frames that were too deep. */
	STP_ENTRY_SOURCE = 'S',	 /* An interpreter's frame: its line, its name and its file. */
	STP_ENTRY_UNIT = 'M',	 /* No frame: a text that says what the count measures. */
};

/* A file's key. The module gives any other in answer to STP_IDENTIFY_IMAGE. */
#define STP_VDSO_KEY 2
#define STP_KEY_BIT (1ULL << 63)

/* The module stores the key, of a file that the sender has open, at this address there. */
struct stp_identify_image_message {
	stp_u64 key_address;
	stp_s64 descriptor;
};

/* What a --runtime=user script uses, from the file's struct stat. */
#define STP_KEY_OF_STATUS(status)                                                                  \
	((((stp_u64)(status).st_dev * 0x9e3779b97f4a7c15ULL + (status).st_ino) *                   \
		  0x9e3779b97f4a7c15ULL +                                                          \
	  (stp_u64)(status).st_mtim.tv_sec * 1000000000 + (stp_u64)(status).st_mtim.tv_nsec) |     \
	 STP_KEY_BIT)

#endif
