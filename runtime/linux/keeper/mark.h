/* SPDX-License-Identifier: GPL-2.0 */
/* What every architecture's struct stp_call_frame holds. */
#ifndef STP_LINUX_KEEPER_MARK_H
#define STP_LINUX_KEEPER_MARK_H

#include <linux/types.h>

#define STP_MOST_ENTRY_WORDS 8

struct stp_call_mark {
	u32 ticket;
	u32 function; /* The script's own number for it. */
} __aligned(sizeof(u64));

#endif
