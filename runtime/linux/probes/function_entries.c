// SPDX-License-Identifier: GPL-2.0
/*
 * The hits at hooked functions' entries. Nothing here calls the kernel before the context is busy,
 * so a probe cannot recurse.
 */
#include "hooked_function.h"
#include STP_ARCH_KERNEL_FILE(hook_registers.h)

struct stp_function_table stp_function_table;

bool stp_begin_function_hit(struct stp_hit *hit, const struct stp_function *function,
			    const struct stp_site *site, struct pt_regs *regs)
{
	int type =
		site->kprobe.is_return ? _STP_PROBE_HANDLER_KRETPROBE : _STP_PROBE_HANDLER_KPROBE;

	if (stp_may_be_deep_in_idle() && !rcu_is_watching()) {
		if (stp_session_is_running())
			stp_count_loss(STP_LOSS_IDLE, site, 1);
		return false;
	}
	if (!stp_hit_begin(hit, site, type, regs))
		return false;
	hit->c->state.code.address = function->address;
	return true;
}

noinline void stp_run_entry_sites(const struct stp_function *function, struct pt_regs *regs)
{
	for (const struct stp_site **site = function->entries; *site; site++) {
		struct stp_hit hit;

		if (!stp_begin_function_hit(&hit, function, *site, regs))
			continue;
		stp_hit_run(&hit, (*site)->handler);
		stp_hit_end(&hit);
	}
}

void stp_on_function_entry(unsigned long call, unsigned long caller, struct ftrace_ops *ftrace,
			   struct ftrace_regs *ftrace_regs)
{
	const struct stp_function *function = stp_function_at(call);
	STP_HOOK_REGISTERS(regs, ftrace_regs);

	if (likely(function) && !stp_run_only_entry(function, regs))
		stp_run_entry_sites(function, regs);
}
