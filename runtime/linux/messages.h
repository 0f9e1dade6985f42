/* SPDX-License-Identifier: GPL-2.0 */
/* Messages from staprun. A new type is one line in the table in messages.c, and its receiver. */
#ifndef STP_LINUX_MESSAGES_H
#define STP_LINUX_MESSAGES_H

#include <linux/types.h>

#include "abi/control.h"

/* Bits of stp_message_rule.flags. */
#define STP_BEFORE_START 0x1 /* When the message is accepted. */
#define STP_WHILE_RUNNING 0x2
#define STP_AFTER_EXIT 0x4
#define STP_ANY_TIME (STP_BEFORE_START | STP_WHILE_RUNNING | STP_AFTER_EXIT)
#define STP_ONLY_ONCE 0x8
#define STP_ONLY_ROOT 0x10
#define STP_OUT_OF_TURN 0x20 /* It may block for long, so it runs beside other receivers. */

struct stp_message_rule {
	/*
	 * Returns 0 or a negative errno, which the write returns. Receivers run one at a time, in
	 * the writer's task, and may sleep. The payload is a copy that lasts for the call, aligned
	 * to 8.
	 */
	int (*receive)(const void *payload, size_t length);
	size_t shortest, longest; /* Of the payload. */
	unsigned int flags;
};

/* Checks one message against its type's rule, and acts on it. */
int stp_receive_message(u32 type, const void __user *payload, size_t length);

/* What staprun has said about this run, besides that which is in stp_session. */
struct stp_settings {
	bool reads_stacks;
	unsigned long kernel_text;	     /* _stext, or 0. */
	struct stp_remote_id_message remote; /* The id is -1 if none was given. */
};

extern struct stp_settings stp_settings;

/* run.c: answers ATTACH. */
void stp_greet_new_staprun(void);

#endif
