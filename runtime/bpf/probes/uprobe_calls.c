// SPDX-License-Identifier: GPL-2.0
/*
 * Follows calls from their entries, past their waypoints, to their returns, by the module's own
 * rules. But a program cannot make a thread wait for a new breakpoint, so there are no landings.
 */
#include "uprobe_terms.h"

#include "../../linux/probes/visits.h"
#include "../return_addresses.h"
#include STP_ARCH_FILE(user_calls.h)

static const struct stp_uprobe_state *state_of(const struct stp_site *site)
{
	return &stp_bpf_on_uprobe_tables.states[site - stp_script.sites];
}

static STP_NOT_INLINE bool run_handler(const struct stp_site *site, stp_handler handler,
				       struct pt_regs *regs, unsigned long address,
				       void *entry_data)
{
	bool is_return = site->uprobe.return_catch && handler == site->handler;

	/* A call may have begun in a parent. */
	if (is_return && !stp_filter_takes_current(&state_of(site)->filter))
		return false;
	return stp_run_uprobe_handler(site, handler, is_return, address, entry_data);
}

static const struct stp_uprobe_sites own_sites = { run_handler, state_of };
static const struct stp_uprobe_sites *const sites = &own_sites;

/* Coroutines' stacks may lie side by side, so this serves only on a thread's own. */
static STP_COLD void forget_calls_below(const struct pt_regs *regs)
{
	stp_u64 ids = bpf_pid_and_tid(), memory = stp_current_memory();
	stp_u64 top = ids >> 32 == (u32)ids ? STP_WORD_OF(memory, mm_struct, start_stack)
					    : stp_user_thread_pointer(regs);
	stp_u64 area = stp_area_at(memory, regs->sp);

	if (area && regs->sp < top && top <= STP_WORD_OF(area, vm_area_struct, vm_end))
		stp_forget_departed_calls(STP_WORD_OF(area, vm_area_struct, vm_start), regs->sp);
}

#define stp_ask_for_landing(awaited) ((void)(awaited), false)

#include "../../linux/probes/visit_rules.h"

void stp_bpf_on_uprobe_visit(void)
{
	const struct stp_uprobe_instruction *instruction = stp_instruction_of_cookie();
	struct pt_regs *regs = (struct pt_regs *)stp_runner->shared.words;
	struct stp_visit visit;
	bool has_begun = false;

	stp_for_each_member(member)
	{
		const struct stp_uprobe_state *state = member->state;
		const struct stp_site *site = state->site;

		/* Processes that the script is not for have the breakpoint too. */
		if (!stp_filter_takes_current(&state->filter))
			continue;
		if (!has_begun)
			stp_begin_visit(&visit, regs, instruction->is_in_goroutine);
		if (!has_begun && instruction->is_followed_entry)
			stp_visit_entry(&visit);
		has_begun = true;
		if (member->waypoint)
			stp_pass_waypoint(&visit, state, member->waypoint);
		else if ((!stp_follows_calls(site) || stp_note_call(&visit, state)) &&
			 !site->uprobe.return_catch)
			run_handler(site, site->handler, regs, instruction_pointer(regs), NULL);
	}
	if (has_begun)
		stp_end_visit(&visit);
}
