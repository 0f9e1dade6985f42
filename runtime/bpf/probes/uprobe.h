/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs of the uprobe family share. */
#ifndef STP_BPF_PROBES_UPROBE_H
#define STP_BPF_PROBES_UPROBE_H

#include "../programs.h"

/* It is named so as to be published. */
extern struct stp_uprobe_tables stp_bpf_on_uprobe_tables;

#define stp_count_for_uprobes(counter)                                                             \
	__atomic_fetch_add(&stp_bpf_on_uprobe_tables.counter, 1, __ATOMIC_RELAXED)

#define stp_instruction_of_cookie()                                                                \
	((const struct stp_uprobe_instruction *)stp_runner->shared.cookie)

#define stp_for_each_member(member)                                                                \
	for (const struct stp_uprobe_member *member = stp_instruction_of_cookie()->first;          \
	     member < stp_instruction_of_cookie()->end; member++)

STP_INLINE _Bool stp_follows_calls(const struct stp_site *site)
{
	return site->uprobe.return_catch ||
	       (site->uprobe.waypoint_count && !site->uprobe.stray_semaphore);
}

/* Returns whether it ran. */
STP_INLINE _Bool stp_run_uprobe_handler(const struct stp_site *site, stp_handler handler,
					_Bool is_return, stp_u64 address, void *entry_data)
{
	stp_u64 *registers = stp_runner->shared.words;
	int type = is_return ? _STP_PROBE_HANDLER_URETPROBE : _STP_PROBE_HANDLER_UPROBE;
	struct stp_context *c = stp_hit_begin(site, type, registers);

	if (!c)
		return 0;
	c->state.code.address = address;
	c->state.code.return_address = is_return ? registers[STP_PC] : 0;
	c->entry_data = entry_data;
	return stp_hit_try(c, handler);
}

/* Makes room for calls whose sites have at most so many bytes of @entry values. */
_Bool stp_calls_prepare(stp_u32 entry_bytes);

#endif
