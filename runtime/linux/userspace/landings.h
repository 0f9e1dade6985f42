/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A landing is a breakpoint at a return address. It catches the return of a call that has gone on
 * into code whose exits are not known. It is made when first needed, and lasts while its file is
 * mapped.
 */
#ifndef STP_LINUX_LANDINGS_H
#define STP_LINUX_LANDINGS_H

#include "calls.h"

struct inode;
struct pt_regs;
struct stp_process_filter;

enum stp_landing_kind {
	STP_LANDING_PLAIN,
	STP_LANDING_IN_GOROUTINE,
	STP_LANDING_AFTER_SETJMP,
};

struct stp_awaited_return {
	unsigned long address;
	enum stp_landing_kind kind;
	const struct stp_process_filter *filter;
	struct stp_slot slot;
};

struct stp_landing_client {
	/* Runs in the thread that has reached `address`, by a return or not. It may sleep. */
	void (*on_landing)(enum stp_landing_kind kind, unsigned long address, struct pt_regs *regs);
	/* All uprobes at a marker must name the same semaphore. 0 for none. */
	loff_t (*semaphore_at)(const struct inode *inode, loff_t offset);
};

void stp_landings_start(const struct stp_landing_client *client);
/* Returns once no handler is running. */
void stp_landings_stop(void);

/*
 * True if the current process will be seen to get there. If not, a landing is made before the
 * thread goes on, and then the slot's calls are marked as watched. May sleep.
 */
bool stp_ask_for_landing(const struct stp_awaited_return *awaited);

#endif
