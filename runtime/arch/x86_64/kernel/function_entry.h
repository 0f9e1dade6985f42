/* SPDX-License-Identifier: GPL-2.0 */
/* How a function begins, which depends on the kernel's configuration. */
#ifndef STP_ARCH_FUNCTION_ENTRY_H
#define STP_ARCH_FUNCTION_ENTRY_H

#include <linux/string.h>
#include <asm/nops.h>
#include <asm/text-patching.h>

#include "core/platform.h"

/* With indirect branch tracking, most functions have a landing pad before their ftrace call. */
#ifdef CONFIG_X86_KERNEL_IBT
#include <asm/ibt.h>

static inline size_t stp_landing_pad_bytes(u32 first_bytes)
{
	bool is_pad = first_bytes == gen_endbr() || first_bytes == gen_endbr_poison();

	return is_pad ? ENDBR_INSN_SIZE : 0;
}
#else
#define stp_landing_pad_bytes(first_bytes) 0
#endif

/* What stands for the call while nothing traces the function. Older kernels choose by processor. */
static inline bool stp_is_idle_ftrace_call(const u8 *code)
{
#ifdef BYTES_NOP5
	static const u8 no_ops[][5] = { { BYTES_NOP5 } };
#else
	static const u8 no_ops[][5] = { { P6_NOP5_ATOMIC }, { K8_NOP5_ATOMIC } };
#endif

	for (size_t i = 0; i < ARRAY_SIZE(no_ops); i++)
		if (!memcmp(code, no_ops[i], sizeof(no_ops[i])))
			return true;
	return false;
}

static inline unsigned long stp_ftrace_call_in(unsigned long function)
{
	u8 code[CALL_INSN_SIZE];
	u32 first_bytes;

	if (!stp_platform_load(STP_KERNEL_SPACE, &first_bytes, function, sizeof(first_bytes)))
		return 0;
	function += stp_landing_pad_bytes(first_bytes);
	if (!stp_platform_load(STP_KERNEL_SPACE, code, function, sizeof(code)))
		return 0;
	return code[0] == CALL_INSN_OPCODE || stp_is_idle_ftrace_call(code) ? function : 0;
}

static inline bool stp_is_busy_ftrace_call(unsigned long call)
{
	u8 code[CALL_INSN_SIZE];

	return !stp_platform_load(STP_KERNEL_SPACE, code, call, sizeof(code)) ||
	       !stp_is_idle_ftrace_call(code);
}

#endif
