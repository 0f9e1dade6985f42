/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's unwinder. Where that is ORC, a step of it can be put as a rule and done again. */
#ifndef STP_ARCH_UNWINDER_H
#define STP_ARCH_UNWINDER_H

#include <asm/unwind.h>

#define STP_UNWINDS_BY_FRAME_POINTER IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER)
#define STP_UNWINDS_BY_RULES IS_ENABLED(CONFIG_UNWINDER_ORC)

enum stp_frame_base {
	STP_ASK_THE_KERNEL,
	STP_FROM_STACK_POINTER,
	STP_FROM_FRAME_POINTER,
};

union stp_frame_rule {
	struct {
		s32 address;	/* All of the kernel's code is in the last 2 GB. */
		u8 base;	/* An enum stp_frame_base. */
		u8 frame_words; /* From the base to the caller's stack pointer. */
		u8 saved_at;	/* Words below that, for the frame pointer; 0 if it is unchanged. */
		u8 is_landing;
	};
	u64 word;
};

struct stp_caller {
	unsigned long ip, sp, bp;
};

#ifdef CONFIG_UNWINDER_ORC
#include "orc_rules.h"
#else
#define stp_has_left_kernel(state) false
#define stp_address_for_rule(state) 0UL
#define stp_infer_rule(rule, before, after) ((void)(before), false)
#define stp_apply_rule(rule, state, caller) ((caller)->ip = 0)
#define stp_move_to_caller(state, caller) ((void)0)
#endif

#endif
