// SPDX-License-Identifier: GPL-2.0
/* Groups the sites by function, and hands each image's functions to ftrace. */
#include <linux/sort.h>

#include "../compat/parts.h"
#include "ftrace_filter.h"
#include "function_hooks.h"
#include "hooked_function.h"

#define COMPARE(one, other) (((one) > (other)) - ((one) < (other)))

struct hook {
	struct ftrace_ops ftrace;
	bool is_registered;
};

struct stp_function_hooks {
	const struct stp_anchor *anchor;
	struct hook entries, returns;
};

static unsigned int function_count;
static const struct stp_site **site_lists;
static struct stp_function **functions_by_site;
static unsigned long *calls; /* Room for each function's. */
static bool has_trampoline;

#define for_each_function(function)                                                                \
	for (struct stp_function *function = stp_function_table.functions;                         \
	     function < stp_function_table.functions + function_count; function++)

static const struct stp_kprobe_site *place_of(const struct stp_function *function)
{
	return &(*function->entries ?: *function->returns)->kprobe;
}

/* Grouping */

static int compare_places(const struct stp_site *one, const struct stp_site *other)
{
	return COMPARE(one->kprobe.anchor, other->kprobe.anchor)
		       ?: COMPARE(one->kprobe.offset, other->kprobe.offset);
}

static int compare_sites(const void *first, const void *second)
{
	const struct stp_site *one = *(void **)first, *other = *(void **)second;

	return compare_places(one, other)
		       ?: COMPARE(one->kprobe.is_return, other->kprobe.is_return)
				  ?: COMPARE(one, other);
}

/* `sorted` ends with NULL. */
static void group_sites(const struct stp_site **sorted)
{
	const struct stp_site **list = site_lists;

	while (*sorted) {
		struct stp_function *function = &stp_function_table.functions[function_count++];
		const struct stp_site *first = *sorted;

		for (int is_return = 0; is_return < 2; is_return++) {
			const struct stp_site **start = list;

			while (*sorted && !compare_places(first, *sorted) &&
			       (*sorted)->kprobe.is_return == is_return) {
				functions_by_site[*sorted - stp_script.sites] = function;
				*list++ = *sorted++;
			}
			*(is_return ? &function->returns : &function->entries) = start;
			if (list == start + 1)
				*(is_return ? &function->only_return : &function->only_entry) =
					*start;
			*list++ = NULL;
		}
	}
}

int stp_function_hooks_start(void)
{
	size_t most = stp_count_sites(STP_FAMILY_KPROBE), count = 0, with_returns = 0;
	const struct stp_site **sorted = stp_allocate_table(most + 1, sizeof(*sorted)), *site;
	struct stp_function_table *table = &stp_function_table;

	table->mask = 2 * roundup_pow_of_two(most) - 1;
	table->buckets = stp_allocate_table(table->mask + 1, sizeof(*table->buckets));
	table->functions = stp_allocate_table(most, sizeof(*table->functions));
	functions_by_site = stp_allocate_table(stp_script.site_count, sizeof(*functions_by_site));
	site_lists = stp_allocate_table(3 * most, sizeof(*site_lists));
	calls = stp_allocate_table(most, sizeof(*calls));
	if (!sorted || !table->buckets || !table->functions || !functions_by_site || !site_lists ||
	    !calls) {
		stp_platform_free(sorted);
		return -ENOMEM;
	}
	stp_for_each_site(site, STP_FAMILY_KPROBE)
		if (site->kprobe.hook != STP_HOOK_KPROBE)
			sorted[count++] = site;
	sort(sorted, count, sizeof(*sorted), compare_sites, NULL);
	group_sites(sorted);
	stp_platform_free(sorted);
	for_each_function(function) with_returns += *function->returns != NULL;
	has_trampoline =
		STP_HAS_TRAMPOLINE_PART && with_returns && stp_trampoline_start(with_returns);
	return 0;
}

void stp_function_hooks_ease(void)
{
	for_each_function(function) if (STP_HAS_TRAMPOLINE_PART && function->is_hooked &&
					*function->returns) stp_trampoline_ease(function);
}

void stp_function_hooks_stop(void)
{
	if (STP_HAS_TRAMPOLINE_PART && has_trampoline)
		stp_trampoline_stop();
}

void stp_function_hooks_release(void)
{
	if (STP_HAS_TRAMPOLINE_PART)
		stp_trampoline_release();
	stp_platform_free(calls);
	stp_platform_free(site_lists);
	stp_platform_free(functions_by_site);
	stp_platform_free(stp_function_table.functions);
	stp_platform_free(stp_function_table.buckets);
}

/* Hooking */

static void forget(struct stp_function *function)
{
	if (function->is_hooked)
		hlist_del_rcu(&function->link);
	function->is_hooked = false;
}

static void forget_call(unsigned long call, void *unused)
{
	forget(stp_function_at(call));
}

static bool is_among(const struct stp_function *function, const struct stp_function_hooks *hooks,
		     const struct hook *hook)
{
	return place_of(function)->anchor == hooks->anchor &&
	       (*function->returns ? &hooks->returns : &hooks->entries) == hook;
}

static bool can_hook(struct stp_function *function)
{
	const struct stp_kprobe_site *place = place_of(function);

	function->address = stp_anchor_value(place->anchor) + place->offset;
	function->call = stp_find_ftrace_call(function->address);
	if (!function->call || stp_function_at(function->call))
		return false;
	/* A function has one trampoline at most, and some kernels mishandle the refusal. */
	return !*function->returns ||
	       (STP_HAS_TRAMPOLINE_PART && has_trampoline &&
		!stp_ftrace_call_is_taken(function->call) && stp_trampoline_accept(function));
}

static bool register_hook(struct stp_function_hooks *hooks, struct hook *hook)
{
	if (hook == &hooks->returns)
		return STP_HAS_TRAMPOLINE_PART && !stp_trampoline_register(&hook->ftrace);
	hook->ftrace.func = stp_on_function_entry;
	hook->ftrace.flags |= STP_FTRACE_ARGUMENTS_ONLY;
	return !register_ftrace_function(&hook->ftrace);
}

static void remove_hook(struct stp_function_hooks *hooks, struct hook *hook)
{
	for_each_function(function) if (is_among(function, hooks, hook)) forget(function);
	if (hook->is_registered && hook == &hooks->entries)
		unregister_ftrace_function(&hook->ftrace);
	else if (STP_HAS_TRAMPOLINE_PART && hook->is_registered)
		stp_trampoline_unregister(&hook->ftrace);
	hook->is_registered = false;
}

static int add_hook(struct stp_function_hooks *hooks, struct hook *hook)
{
	unsigned int count = 0;
	int added;

	for_each_function(function)
	{
		if (!is_among(function, hooks, hook) || !can_hook(function))
			continue;
		hlist_add_head_rcu(&function->link, stp_function_bucket(function->call));
		function->is_hooked = true;
		calls[count++] = function->call;
	}
	added = stp_filter_calls(&hook->ftrace, calls, count, forget_call, NULL);
	hook->is_registered = added > 0 && register_hook(hooks, hook);
	if (!hook->is_registered)
		remove_hook(hooks, hook);
	return added == -EINTR ? added : 0;
}

int stp_hook_functions(const struct stp_anchor *anchor, struct stp_function_hooks **result)
{
	struct stp_function_hooks *hooks = stp_allocate_table(1, sizeof(*hooks));

	*result = hooks;
	if (!hooks)
		return -ENOMEM;
	hooks->anchor = anchor;
	return add_hook(hooks, &hooks->returns) ?: add_hook(hooks, &hooks->entries);
}

bool stp_site_is_hooked(const struct stp_site *site)
{
	const struct stp_function *function = functions_by_site[site - stp_script.sites];

	return function && function->is_hooked;
}

void stp_unhook_functions(struct stp_function_hooks *hooks)
{
	if (!hooks)
		return;
	remove_hook(hooks, &hooks->entries);
	remove_hook(hooks, &hooks->returns);
	ftrace_free_filter(&hooks->entries.ftrace);
	ftrace_free_filter(&hooks->returns.ftrace);
	stp_platform_free(hooks);
}
