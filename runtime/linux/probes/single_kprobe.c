// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/module.h>

#include "../compat/idle.h"
#include "../family.h"
#include "bulk.h"
#include "single_kprobe.h"

/* Pending returns, by default: this many shared out among the sites, up to a limit for each. */
#define RETURN_BUDGET 32768U
#define MOST_RETURNS_PER_SITE 512U

/* Handlers */

static __always_inline bool run(struct stp_kprobe *probe, int type, stp_handler handler,
				struct pt_regs *regs, void *data, unsigned long return_address)
{
	struct stp_hit hit;

	if (stp_is_hidden_from_rcu()) {
		stp_count_loss(STP_LOSS_IDLE, probe->site, 1);
		return false;
	}
	if (!stp_hit_begin(&hit, probe->site, type, regs))
		return false;
	hit.c->state.code.address = probe->address;
	if (type == _STP_PROBE_HANDLER_KRETPROBE) {
		hit.c->state.code.return_address = return_address;
		hit.c->entry_data = data;
	}
	stp_hit_run(&hit, handler);
	stp_hit_end(&hit);
	return true;
}

static int on_entry(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct stp_kprobe *probe = container_of(kprobe, struct stp_kprobe, kernel.kp);

	run(probe, _STP_PROBE_HANDLER_KPROBE, probe->site->handler, regs, NULL, 0);
	return 0;
}

/* Returns 0 to have the return probed. */
static int on_entry_for_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct stp_kprobe *probe = container_of(get_kretprobe(call), struct stp_kprobe, kernel);
	const struct stp_site *site = probe->site;

	if (!site->entry_handler)
		return !stp_session_is_running();
	/* An error may cut the handler short, and what it leaves must still be valid. */
	memset(call->data, 0, site->entry_size);
	return !run(probe, _STP_PROBE_HANDLER_KRETPROBE, site->entry_handler, regs, call->data, 0);
}

static int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct kretprobe *kernel = get_kretprobe(call);
	struct stp_kprobe *probe = container_of(kernel, struct stp_kprobe, kernel);

	if (kernel)
		run(probe, _STP_PROBE_HANDLER_KRETPROBE, probe->site->handler, regs, call->data,
		    get_kretprobe_retaddr(call));
	return 0;
}

/* Registration */

static int active_returns(const struct stp_site *site, unsigned int return_count)
{
	unsigned int share = min(RETURN_BUDGET / return_count, MOST_RETURNS_PER_SITE);

	if (site->kprobe.max_active)
		return site->kprobe.max_active;
	if (stp_script.limits.active_returns)
		return stp_script.limits.active_returns;
	return max3(share, 6 * num_possible_cpus(), 16U);
}

void stp_kprobe_set_up(struct stp_kprobe *probe)
{
	const struct stp_kprobe_site *site = &probe->site->kprobe;

	probe->address = (site->anchor ? stp_anchor_value(site->anchor) : 0) + site->offset;
	memset(&probe->kernel, 0, sizeof(probe->kernel));
	if (!site->is_return)
		probe->kernel.kp.pre_handler = on_entry;
}

/*
 * The kernel builds a function without an ftrace call if tracing itself may use it. Breakpoints on
 * a number of those nest until the kernel gives up with a BUG, so a wildcard leaves them out.
 */
static bool is_traceable(const struct stp_kprobe *probe)
{
	static char symbol[KSYM_SYMBOL_LEN];
	const char *offset;

	if (probe->site->kprobe.is_function_start)
		return stp_find_ftrace_call(probe->address);
	sprint_symbol(symbol, probe->address);
	offset = strchr(symbol, '+');
	/* A function's unlikely paths have a symbol, but no entry, of their own. */
	return offset &&
	       (strstr(symbol, ".cold") ||
		stp_find_ftrace_call(probe->address - simple_strtoul(offset + 1, NULL, 0)));
}

static bool is_hazardous(const struct stp_kprobe *probe)
{
	static char name[KSYM_SYMBOL_LEN + 2] = " ";
	const char *hazards = probe->site->kprobe.hazards;

	if (!hazards)
		return false;
	sprint_symbol_no_offset(name + 1, probe->address);
	strlcat(name, " ", sizeof(name));
	return strstr(hazards, name);
}

int stp_kprobe_register(struct stp_kprobe *probe, unsigned int return_count)
{
	const struct stp_site *site = probe->site;
	struct kretprobe *kernel = &probe->kernel;

	if (within_module(probe->address, THIS_MODULE) ||
	    (site->kprobe.may_be_refused && !is_traceable(probe)))
		return -EINVAL;
	if (is_hazardous(probe))
		return -EPERM;
	kernel->kp.addr = (kprobe_opcode_t *)probe->address;
	kernel->kp.flags = KPROBE_FLAG_DISABLED;
	if (!site->kprobe.is_return)
		return register_kprobe(&kernel->kp);
	kernel->entry_handler = on_entry_for_return;
	kernel->handler = on_return;
	kernel->data_size = site->entry_size;
	kernel->maxactive = active_returns(site, return_count);
	return register_kretprobe(kernel);
}

const char *stp_kprobe_explain(int error)
{
	switch (error) {
	case -EINVAL:
		return "the kernel allows no probe there: the code is on its blacklist, "
		       "is patched at run time, or is not kernel code";
	case -EPERM:
		return "a probe in that function can crash the kernel; "
		       "probe a caller or a tracepoint, or add -g to take the risk";
	case -ENOENT:
		return "there is no kernel code at that address";
	case -EILSEQ:
		return "the address is not the start of an instruction";
	case -E2BIG:
		return "its @entry values take more than 4096 bytes; save fewer strings";
	case -ENOMEM:
		return "there is not enough memory";
	default:
		return NULL;
	}
}
