/* SPDX-License-Identifier: GPL-2.0 */
/* What the natives for user stacks and symbols ask of linux/ and user/. */
#ifndef STP_STACKS_STACKS_H
#define STP_STACKS_STACKS_H

#include "../core/session.h"
#include "tables.h"

/* Frame 0 is where the thread is; the others are return addresses. */
struct stp_user_stack {
	stp_u32 count;
	unsigned long frames[];
};

/* An address, as an offset in the file of a program or library. */
struct stp_user_place {
	const char *image_name;
	const struct stp_image_tables *tables; /* May be NULL. */
	stp_u64 offset;
};

/* 0 in a thread that has no user space. */
unsigned long stp_user_address(struct stp_context *c);
/* Unwinds at most once in a hit. */
const struct stp_user_stack *stp_user_stack(struct stp_context *c);
/* Leaves `place` alone if the address is in no program or library. */
_Bool stp_find_user_place(struct stp_context *c, unsigned long address,
			  struct stp_user_place *place);

/* natives.c provides this one. */
void stp_print_user_stack(struct stp_context *c, const struct stp_user_stack *stack,
			  _Bool with_lines);

#endif
