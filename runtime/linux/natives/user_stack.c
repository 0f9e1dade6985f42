// SPDX-License-Identifier: GPL-2.0
/* The kernel's part of the natives in stacks/natives.c. */
#include "../userspace/mappings.h"
#include "../userspace/unwind.h"
#include "core/native.h"

bool stp_find_user_place(struct stp_context *c, unsigned long address, struct stp_user_place *place)
{
	struct stp_mapping mapping = {};

	if (!stp_find_any_mapping(c, address, &mapping))
		return false;
	place->image_name = stp_image_name(mapping.image);
	place->tables = stp_tables_of(mapping.image);
	place->offset = stp_place_in(&mapping, address);
	return true;
}

/* The address that probefunc() names in user space; 0 if the hit is in the kernel. */
STP_LONG_NATIVE(__probed_user_address)
{
	if (c->site->family == STP_FAMILY_UPROBE)
		return c->state.code.address;
	return c->regs && user_mode(c->regs) ? stp_user_address(c) : 0;
}

/* With a `pc` of 0 it starts from the thread's own registers. */
static const struct stp_user_stack *stack_from(struct stp_context *c, stp_s64 pc, stp_s64 sp,
					       stp_s64 fp)
{
	return pc ? stp_user_stack_from(c, pc, sp, fp) : stp_user_stack(c);
}

STP_VOID_NATIVE(__print_user_stack, stp_s64 pc, stp_s64 sp, stp_s64 fp)
{
	stp_print_user_stack(c, stack_from(c, pc, sp, fp), false);
}

STP_VOID_NATIVE(__print_user_stack_lines, stp_s64 pc, stp_s64 sp, stp_s64 fp)
{
	stp_print_user_stack(c, stack_from(c, pc, sp, fp), true);
}
