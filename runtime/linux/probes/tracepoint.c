// SPDX-License-Identifier: GPL-2.0
/* Tracepoints of the kernel and of modules. */
#include <linux/module.h>

#include "../compat/parts.h"
#include "../family.h"
#include "../hooks.h"
#include "../natives/trace_record.h"

#define ARGUMENTS_IN_REGISTERS 5
#define READS_RECORDS (STP_HAS_TRACE_RECORD_PART && stp_script.reads_trace_records)

struct hook {
	const struct stp_site *site;
	struct tracepoint *tracepoint; /* NULL while its module is not loaded. */
	struct stp_hook callback;
};

static struct hook *hooks;
static unsigned int hook_count;
static bool is_watching_modules;
/* The tracepoint layer tells of modules outside the frame's lock. */
static DEFINE_MUTEX(hooks_lock);

#define for_each_hook(hook) for (struct hook *hook = hooks; hook < hooks + hook_count; hook++)

/*
 * Every argument of a tracepoint travels as machine words, so two callbacks serve all. Words beyond
 * the real ones are whatever the registers or the caller's frame held, and no handler reads them.
 */
static __always_inline void run(struct stp_hit *hit, const u64 *words, size_t count)
{
#pragma GCC unroll 12
	for (size_t i = 0; i < count; i++)
		hit->c->state.arguments[i] = words[i];
	stp_hit_run(hit, hit->c->site->handler);
	stp_hit_end(hit);
}

static noinline void on_unusual_short_event(void *site, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	const u64 words[ARGUMENTS_IN_REGISTERS] = { a, b, c, d, e };
	struct stp_hit hit;

	if (stp_hit_begin(&hit, site, _STP_PROBE_HANDLER_TRACEPOINT, NULL))
		run(&hit, words, ARRAY_SIZE(words));
}

static void on_short_event(void *site, u64 a, u64 b, u64 c, u64 d, u64 e)
{
	const u64 words[ARGUMENTS_IN_REGISTERS] = { a, b, c, d, e };
	struct stp_hit hit;

	if (stp_hit_begin_plainly(&hit, site, _STP_PROBE_HANDLER_TRACEPOINT, NULL))
		run(&hit, words, ARRAY_SIZE(words));
	else
		on_unusual_short_event(site, a, b, c, d, e);
}

static void on_long_event(void *site, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i,
			  u64 j, u64 k, u64 l)
{
	const u64 words[STP_MAX_ARGUMENTS] = { a, b, c, d, e, f, g, h, i, j, k, l };
	struct stp_hit hit;

	if (stp_hit_begin(&hit, site, _STP_PROBE_HANDLER_TRACEPOINT, NULL))
		run(&hit, words, ARRAY_SIZE(words));
}

static int set_armed(struct hook *hook, bool armed)
{
	const struct stp_site *site = hook->site;
	bool is_short = site->tracepoint.argument_count <= ARGUMENTS_IN_REGISTERS;
	int error;

	if (!armed)
		stp_unhook_one(&hook->callback);
	if (!armed || hook->callback.attached)
		return 0;
	hook->callback.callback = is_short ? (void *)on_short_event : (void *)on_long_event;
	hook->callback.argument = (void *)site;
	error = stp_hook_one(&hook->callback, hook->tracepoint);
	return error ? stp_refuse_site(site, error, NULL) : 0;
}

static int arm_if_wanted(struct hook *hook)
{
	return set_armed(hook, hook->tracepoint && stp_site_is_wanted(hook->site));
}

/* `tracepoint` is NULL if it has gone. */
static void set_tracepoint(struct hook *hook, struct tracepoint *tracepoint)
{
	hook->tracepoint = tracepoint;
	if (READS_RECORDS)
		stp_follow_trace_event(hook->site, tracepoint != NULL);
}

static struct tracepoint *find_in_module(struct module *module, const char *name)
{
	for (unsigned int i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (!strcmp(tracepoint->name, name))
			return tracepoint;
	}
	return NULL;
}

static void follow_module(struct hook *hook, struct module *module, bool is_coming)
{
	if (!is_coming) {
		set_armed(hook, false);
		set_tracepoint(hook, NULL);
		return;
	}
	set_tracepoint(hook, find_in_module(module, hook->site->label));
	if (hook->tracepoint)
		arm_if_wanted(hook);
	else
		stp_refuse_site(hook->site, -ENOENT, "the loaded module has no such tracepoint");
}

/* Registering replays the coming of every loaded module, and unregistering its going. */
static int on_module_event(struct notifier_block *block, unsigned long state, void *argument)
{
	struct module *module = ((struct tp_module *)argument)->mod;

	mutex_lock(&hooks_lock);
	for_each_hook(hook) {
		const char *wanted = hook->site->tracepoint.module;

		if (wanted && !strcmp(wanted, module->name))
			follow_module(hook, module, state == MODULE_STATE_COMING);
	}
	mutex_unlock(&hooks_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_watcher = { .notifier_call = on_module_event };

static int attach_to_kernel(struct hook *hook)
{
	if (stp_attach_is_interrupted())
		return -EINTR;
	set_tracepoint(hook, stp_find_tracepoint(hook->site->label));
	if (!hook->tracepoint)
		return stp_refuse_site(hook->site, -ENOENT, "this kernel has no such tracepoint");
	return arm_if_wanted(hook);
}

static int attach_tracepoints(void)
{
	const struct stp_site *site;
	bool needs_modules = false;
	int error;

	hooks = stp_allocate_table(stp_count_sites(STP_FAMILY_TRACEPOINT), sizeof(*hooks));
	if (!hooks)
		return -ENOMEM;
	error = READS_RECORDS ? stp_open_trace_records() : 0;
	if (error)
		return error;
	stp_for_each_site(site, STP_FAMILY_TRACEPOINT) {
		struct hook *hook = &hooks[hook_count++];

		hook->site = site;
		needs_modules |= site->tracepoint.module != NULL;
		error = site->tracepoint.module ? 0 : attach_to_kernel(hook);
		if (error)
			return error;
	}
	if (!needs_modules)
		return 0;
	error = register_tracepoint_module_notifier(&module_watcher);
	is_watching_modules = !error;
	return error ?: stp_session.has_failed ? -ENOENT : 0;
}

static void follow_conditions(void)
{
	mutex_lock(&hooks_lock);
	for_each_hook(hook)
		arm_if_wanted(hook);
	mutex_unlock(&hooks_lock);
}

static void detach_tracepoints(void)
{
	if (is_watching_modules)
		unregister_tracepoint_module_notifier(&module_watcher);
	for_each_hook(hook)
		set_armed(hook, false);
	stp_platform_free(hooks);
}

static void release_tracepoints(void)
{
	if (READS_RECORDS)
		stp_close_trace_records();
}

const struct stp_family_ops stp_tracepoint_family = {
	.attach = attach_tracepoints,
	.conditions_changed = follow_conditions,
	.detach = detach_tracepoints,
	.release = release_tracepoints,
};
