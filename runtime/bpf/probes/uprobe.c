// SPDX-License-Identifier: GPL-2.0
/*
 * Functions, statements and marks of user programs. The sites at one instruction share one uprobe,
 * so they run in the script's order. uprobe_calls.c has the instructions where calls are followed.
 */
#include "uprobe.h"

struct stp_uprobe_tables stp_bpf_on_uprobe_tables;

_Bool stp_bpf_on_uprobe_prepare(void)
{
	struct stp_uprobe_tables *tables = &stp_bpf_on_uprobe_tables;
	stp_size count = 0;
	stp_u32 entry_bytes = 0;
	_Bool follows_calls = 0;

	for (stp_u32 i = 0; i < stp_script.site_count; i++) {
		const struct stp_site *site = &stp_script.sites[i];

		if (site->family != STP_FAMILY_UPROBE)
			continue;
		count += 1 + site->uprobe.waypoint_count;
		follows_calls |= stp_follows_calls(site);
		if (site->entry_size > entry_bytes)
			entry_bytes = site->entry_size;
	}
	tables->states = stp_platform_allocate(stp_script.site_count * sizeof(*tables->states));
	tables->members = stp_platform_allocate(count * sizeof(*tables->members));
	tables->instructions = stp_platform_allocate(count * sizeof(*tables->instructions));
	return tables->states && tables->members && tables->instructions &&
	       (!follows_calls || stp_calls_prepare(entry_bytes));
}

void stp_bpf_on_uprobe(void)
{
	stp_for_each_member(member)
	{
		const struct stp_site *site = member->state->site;

		if (stp_filter_takes_current(&member->state->filter))
			stp_run_uprobe_handler(site, site->handler, 0,
					       stp_runner->shared.words[STP_PC], STP_NULL);
	}
}

/*
 * At a file's first code, for each stray semaphore. The first segment is read-only by now, so the
 * kernel lowers the real one in the end. This is a program of its own, as the kernel logs a warning
 * for any that may write to a process.
 */
void stp_bpf_on_uprobe_init(void)
{
	stp_for_each_member(member)
	{
		stp_u64 real = stp_runner->shared.words[STP_PC] + member->waypoint->displacement;
		stp_u16 count, stray_count;

		bpf_read_user(&count, sizeof(count), real);
		bpf_read_user(&stray_count, sizeof(stray_count),
			      real + member->state->site->uprobe.stray_semaphore);
		/* The loader clears the stray one if it lies in padding that lld has added. */
		if (stray_count < member->state->raises)
			stray_count = member->state->raises;
		if (stray_count > count && bpf_write_user(real, &stray_count, sizeof(stray_count)))
			stp_count_for_uprobes(semaphores_not_raised);
	}
}
