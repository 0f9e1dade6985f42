/* SPDX-License-Identifier: GPL-2.0 */
/* Where each version of 64-bit CPython keeps what a stack needs. A test holds it to their headers.
 */
#ifndef STP_ABI_PYTHON_LAYOUTS_H
#define STP_ABI_PYTHON_LAYOUTS_H

#include "processor.h"
#include STP_ARCH_FILE(c_library.h)

#define STP_PYTHON_VERSIONS "3.11 and 3.13"
/* The version has no such member. */
#define STP_PYTHON_LACKS 0xffff

/* All but the first two are offsets. */
struct stp_python_layout {
	stp_u16 version;       /* The top half of Py_Version. */
	stp_u16 owner_of_shim; /* The frame_owner of one that only marks a call from C. */
	stp_u16 runtime_interpreters, runtime_thread_key;
	stp_u16 interpreter_next, interpreter_threads;
	stp_u16 thread_next, thread_id, thread_frame, thread_c_frame;
	stp_u16 c_frame_frame, c_frame_previous;
	stp_u16 frame_code, frame_previous, frame_instruction, frame_is_entry, frame_owner;
	stp_u16 code_first_line, code_file, code_name, code_lines, code_instructions;
	stp_u16 text_length, text_state, text_of_ascii, text_of_other;
	stp_u16 bytes_length, bytes_data;
};

/* clang-format off */
static const struct stp_python_layout stp_python_layouts[] = {
	{ 0x030b, STP_PYTHON_LACKS,
	  /* runtime */ 40, 516 + 2 * STP_MUTEX_BYTES, /* interpreter */ 0, 16,
	  /* thread */ 8, 152, STP_PYTHON_LACKS, 56, /* C frame */ 8, 16,
	  /* frame */ 32, 48, 56, 68, 69, /* code */ 72, 112, 128, 136, 184,
	  /* text */ 16, 32, 48, 72, /* bytes */ 16, 32 },
	{ 0x030d, 3,
	  /* runtime */ 632, 2164, /* interpreter */ 7264, 7344,
	  /* thread */ 8, 152, 72, STP_PYTHON_LACKS, /* C frame */ STP_PYTHON_LACKS, STP_PYTHON_LACKS,
	  /* frame */ 0, 8, 56, STP_PYTHON_LACKS, 70, /* code */ 68, 112, 128, 136, 200,
	  /* text */ 16, 32, 40, 56, /* bytes */ 16, 32 },
};
/* clang-format on */

/* The bits of a text's state. */
#define STP_PYTHON_TEXT_WIDTH(state) ((state) >> 2 & 7U)
#define STP_PYTHON_TEXT_IS_COMPACT 0x20U
#define STP_PYTHON_TEXT_IS_ASCII 0x40U

/* From 3.13, _PyRuntime starts with a cookie, the version, and then this word. */
#define STP_PYTHON_FREE_THREADED_AT 16
#define STP_PYTHON_FIRST_FREE_THREADED 0x030d

/* `version` is Py_Version. NULL if its layout is not known. */
static inline const struct stp_python_layout *stp_python_layout_of(stp_u64 version)
{
	for (stp_size i = 0; i < sizeof(stp_python_layouts) / sizeof(*stp_python_layouts); i++)
		if (stp_python_layouts[i].version == version >> 16)
			return &stp_python_layouts[i];
	return 0;
}

#endif
