// SPDX-License-Identifier: GPL-2.0
/* Prints a user stack from registers that the script gives. */
#include "core/native.h"
#include "stacks/stacks.h"

/* With a `pc` of 0 it starts from the thread's own registers. */
static const struct stp_user_stack *stack_from(struct stp_context *c, stp_s64 pc, stp_s64 sp,
					       stp_s64 fp)
{
	return pc ? stp_user_stack_from(c, pc, sp, fp) : stp_user_stack(c);
}

STP_VOID_NATIVE(__print_user_stack, stp_s64 pc, stp_s64 sp, stp_s64 fp)
{
	stp_print_user_stack(c, stack_from(c, pc, sp, fp), 0);
}

STP_VOID_NATIVE(__print_user_stack_lines, stp_s64 pc, stp_s64 sp, stp_s64 fp)
{
	stp_print_user_stack(c, stack_from(c, pc, sp, fp), 1);
}
