/* SPDX-License-Identifier: GPL-2.0 */
/* How a function begins, which depends on the kernel's configuration. */
#ifndef STP_LINUX_COMPAT_FUNCTION_ENTRY_H
#define STP_LINUX_COMPAT_FUNCTION_ENTRY_H

#include <linux/types.h>
#include <asm/ibt.h>

/* With indirect branch tracking, most functions have a landing pad before their ftrace call. */
static inline size_t stp_landing_pad_bytes(u32 first_bytes)
{
	return is_endbr(first_bytes) ? ENDBR_INSN_SIZE : 0;
}

#endif
