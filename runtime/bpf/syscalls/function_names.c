// SPDX-License-Identifier: GPL-2.0
/* The kernel's function for the system call in hand. */
#include "abi/syscall_formats.h"
#include "stand_in.h"

void stp_fn_syscall_name(struct stp_context *c, struct stp_string *result, stp_s64 number);

static const struct {
	const char *call, *function;
} renamed[] = { STP_RENAMED_SYSCALLS };

/* Empty in other kinds of probe, and for 32-bit calls, whose functions only the headers tell. */
STP_STRING_NATIVE(__syscall_function)
{
	const char *name = c->scratch->text;

	stp_string_clear(result);
	if (c->site->family != STP_FAMILY_SYSCALL || c->state.arguments[STP_SYSCALL_IS_32_BIT])
		return;
	stp_fn_syscall_name(c, c->scratch, (stp_s64)c->state.arguments[STP_SYSCALL_NUMBER]);
	if (!strcmp(name, "unknown"))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (!strcmp(c->scratch->text, renamed[i].call))
			name = renamed[i].function;
	}
	stp_string_format(result, STP_SYSCALL_FUNCTION_PREFIX "%s", name);
}
