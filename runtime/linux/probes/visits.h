/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows each call of a probed function from its entry, past its waypoints, to its return. A
 * visit is one hit of an instruction, with the calls that began with the stack pointer as it is.
 */
#ifndef STP_LINUX_VISITS_H
#define STP_LINUX_VISITS_H

#include "../../abi/sites.h"
#include "../userspace/landings.h"

struct stp_uprobe_state;

struct stp_visit {
	struct pt_regs *regs;
	struct stp_slot slot;
	unsigned long return_address;
	struct stp_call *calls;
	struct stp_call *callers;	/* Those that share the slot as they have no frame. */
	struct stp_call **next_entered; /* Where the next call that starts here is linked. */
	const struct stp_process_filter *landing_for; /* Not NULL if a landing is needed. */
	bool is_at_return, is_at_catch, is_at_setjmp;
	u16 popped_bytes; /* Of arguments, by the return. */
};

struct stp_uprobe_sites {
	/* Returns whether the handler ran. */
	bool (*run)(const struct stp_site *site, stp_handler handler, struct pt_regs *regs,
		    unsigned long address, void *entry_data);
	const struct stp_uprobe_state *(*state_of)(const struct stp_site *site);
};

/* Before any visit. */
void stp_follow_calls_of(const struct stp_uprobe_sites *sites);

void stp_begin_visit(struct stp_visit *visit, struct pt_regs *regs, bool is_in_goroutine);
/* At a function's first instruction, once before stp_note_call() for each site. */
void stp_visit_entry(struct stp_visit *visit);
/* False if the function has only looped back to its start. */
bool stp_note_call(struct stp_visit *visit, const struct stp_uprobe_state *state);
void stp_pass_waypoint(struct stp_visit *visit, const struct stp_uprobe_state *state,
		       const struct stp_waypoint *waypoint);
/* Runs the return probes, if it is at a return. */
void stp_end_visit(struct stp_visit *visit);

void stp_visit_landing(enum stp_landing_kind kind, unsigned long address, struct pt_regs *regs);

#endif
