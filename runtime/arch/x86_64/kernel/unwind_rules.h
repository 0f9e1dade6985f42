/* SPDX-License-Identifier: GPL-2.0 */
/* A walk up a kernel stack that remembers how the kernel's unwinder left each address. */
#ifndef STP_ARCH_UNWIND_RULES_H
#define STP_ARCH_UNWIND_RULES_H

#include <linux/types.h>

struct unwind_state;

/* Gives the frame's address and moves on to its caller. 0 at the end. It passes over landings. */
unsigned long stp_take_frame(struct unwind_state *state);
/* Where a call under any script's return probe returns to, on its way to its caller. */
bool stp_is_landing(unsigned long address);

#endif
