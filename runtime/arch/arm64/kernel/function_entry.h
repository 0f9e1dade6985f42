/* SPDX-License-Identifier: GPL-2.0 */
/* How a function begins: perhaps with "bti c", then "mov x9, x30" and its ftrace call or a nop. */
#ifndef STP_ARCH_FUNCTION_ENTRY_H
#define STP_ARCH_FUNCTION_ENTRY_H

#include "core/platform.h"
#include "instructions.h"

static inline unsigned long stp_ftrace_call_in(unsigned long function)
{
	u32 code[3];

	if (!stp_platform_load(STP_KERNEL_SPACE, code, function, sizeof(code)))
		return 0;
	for (size_t at = 1; at < ARRAY_SIZE(code); at++) {
		/* Any of these may be hidden by a kprobe. */
		bool is_hidden = code[at - 1] == STP_KPROBE_BREAK;

		if ((is_hidden || code[at - 1] == STP_MOVE_LINK_TO_X9) &&
		    (code[at] == STP_NOP || stp_is_direct_call(code[at])))
			return function + at * sizeof(u32);
		if (!is_hidden && code[0] != STP_BTI_C)
			break;
	}
	return 0;
}

static inline bool stp_is_busy_ftrace_call(unsigned long call)
{
	u32 code;

	return !stp_platform_load(STP_KERNEL_SPACE, &code, call, sizeof(code)) || code != STP_NOP;
}

#endif
