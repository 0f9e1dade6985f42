/* SPDX-License-Identifier: GPL-2.0 */
/* What was lost, counted by cause and by probe, and reported at exit. */
#ifndef STP_CORE_LOSSES_H
#define STP_CORE_LOSSES_H

#include "../abi/sites.h"

enum stp_loss {
	STP_LOSS_REENTRY,     /* The CPU was in a handler already. */
	STP_LOSS_HELD_BELOW,  /* It interrupted a holder of what it needed, or found no context. */
	STP_LOSS_HELD_NEARBY, /* A holder on another CPU stood still. */
	STP_LOSS_LOW_STACK,
	STP_LOSS_IDLE,	    /* RCU was not watching the CPU. */
	STP_LOSS_THROTTLE,  /* The kernel stopped a perf event's sampling until its next tick. */
	STP_LOSS_RETURN,    /* A return probe had no room to remember the call. */
	STP_LOSS_DEEP_CALL, /* Or none on the stack. */
	STP_LOSS_USER_RETURN,
	STP_LOSS_OUTPUT,  /* A record did not fit in the CPU's buffer. */
	STP_LOSS_MESSAGE, /* A warning or system() did not fit in the control queue. */
	STP_LOSS_IMAGE,	  /* The table of images had no room for an address's file. */
	STP_LOSS_COUNT,
};

/* Reports a failure. */
_Bool stp_losses_create(void);
void stp_losses_destroy(void);
/* Safe anywhere. `site` may be NULL. */
void stp_count_loss(enum stp_loss loss, const struct stp_site *site, unsigned long count);
unsigned long stp_total_loss(enum stp_loss loss);
void stp_report_losses(void);

#endif
