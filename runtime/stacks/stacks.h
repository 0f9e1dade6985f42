/* SPDX-License-Identifier: GPL-2.0 */
/* What the natives for stacks and symbols ask of linux/ and user/. */
#ifndef STP_STACKS_STACKS_H
#define STP_STACKS_STACKS_H

#include "../abi/source_frames.h"
#include "../core/session.h"
#include "tables.h"

/* Frame 0 is where the thread is; the others are return addresses. */
struct stp_user_stack {
	stp_u32 count;
	_Bool is_cut; /* It goes deeper. */
	unsigned long frames[];
};

/* An address, as an offset in the file of a program or library. */
struct stp_user_place {
	const char *image_name;
	const struct stp_image_tables *tables; /* May be NULL. */
	stp_u64 offset;
	stp_u64 key;	    /* The file's, as abi/stack_records.h has it; 0 if it has none. */
	_Bool is_generated; /* It is in no file, and a JIT's map may name it. */
};

/* 0 in a thread that has no user space. */
unsigned long stp_user_address(struct stp_context *c);
/* Unwinds at most once in a hit. */
const struct stp_user_stack *stp_user_stack(struct stp_context *c);
/* From other registers than the thread's. Valid until the next stack is asked for. Not in user/. */
const struct stp_user_stack *stp_user_stack_from(struct stp_context *c, unsigned long pc,
						 unsigned long sp, unsigned long fp);
/* Leaves `place` alone if the address is in no program or library. */
_Bool stp_find_user_place(struct stp_context *c, unsigned long address,
			  struct stp_user_place *place);
/* "" if it is not known. */
const char *stp_path_of_key(struct stp_context *c, stp_u64 key);

/* The Python frames of stp_user_stack(), from the innermost. */
struct stp_source_stack {
	stp_u32 count;
	_Bool is_cut;
	/* For each, the first native frame that lies outside it. That may be one past the last. */
	const stp_u32 *levels;
};

struct stp_source_stack stp_source_stack(struct stp_context *c);
/* Valid until the next call. The work is owed. */
const struct stp_source_frame *stp_source_frame(struct stp_context *c, stp_u32 index);

struct stp_kernel_stack {
	const unsigned long *frames;
	stp_u32 count;
	_Bool is_cut;
};

/* Empty if the hit stopped user code. Unwinds at most once in a hit. */
struct stp_kernel_stack stp_kernel_stack(struct stp_context *c);
/* Valid until the next call. NULL if no function is there. */
const char *stp_kernel_function_at(struct stp_context *c, unsigned long address);

struct stp_sink;
struct stp_stack_node;

/* source_frames.c provides these. The first gives NULL as stp_push_frame() does. */
const struct stp_stack_node *stp_push_source_frame(struct stp_context *c,
						   const struct stp_stack_node *caller,
						   const struct stp_source_frame *frame);
/* Writes the texts of such a node, with their NULs. */
void stp_put_source_texts(struct stp_sink *sink, const struct stp_stack_node *node);
/* As "name (file:line)". */
void stp_put_source_frame(struct stp_sink *sink, const struct stp_source_frame *frame);

/* natives.c provides this one. */
void stp_print_user_stack(struct stp_context *c, const struct stp_user_stack *stack,
			  _Bool with_lines);

#endif
