// SPDX-License-Identifier: GPL-2.0
#include "compat/parts.h"
#include "family.h"
#include "hooks.h"

static atomic_t unhooked_count;

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare_name(struct tracepoint *tracepoint, void *argument)
{
	struct search *search = argument;

	if (tracepoint->name[0] == search->name[0] && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *stp_find_tracepoint(const char *name)
{
	struct search search = { .name = name };

	if (STP_HAS_TRACEPOINT_PART)
		for_each_kernel_tracepoint(compare_name, &search);
	return search.found;
}

int stp_hook_one(struct stp_hook *hook, struct tracepoint *tracepoint)
{
	int error = -ENOENT;

	if (STP_HAS_TRACEPOINT_PART && tracepoint)
		error = tracepoint_probe_register_prio(tracepoint, hook->callback, hook->argument,
						       TRACEPOINT_DEFAULT_PRIO + hook->priority);
	if (!error)
		hook->attached = tracepoint;
	return error;
}

void stp_unhook_one(struct stp_hook *hook)
{
	if (!STP_HAS_TRACEPOINT_PART || !hook->attached)
		return;
	tracepoint_probe_unregister(hook->attached, hook->callback, hook->argument);
	hook->attached = NULL;
	atomic_inc(&unhooked_count);
}

int stp_hook(struct stp_hook *hooks)
{
	for (struct stp_hook *hook = hooks; hook->tracepoint; hook++) {
		int error = stp_hook_one(hook, stp_find_tracepoint(hook->tracepoint));

		if (error) {
			stp_report_error(
				"the script's probes need the kernel's tracepoint %s (errno %d)",
				hook->tracepoint, -error);
			return error;
		}
	}
	return 0;
}

void stp_unhook(struct stp_hook *hooks)
{
	for (struct stp_hook *hook = hooks; hook->tracepoint; hook++)
		stp_unhook_one(hook);
}

void stp_wait_for_hooks(void)
{
	if (STP_HAS_TRACEPOINT_PART && atomic_xchg(&unhooked_count, 0))
		tracepoint_synchronize_unregister();
}
