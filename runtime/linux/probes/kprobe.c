// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel functions, their returns and statements.
 *
 * The translator gives most sites at a function's start one of the hooks of function_hooks.h. The
 * others, and those whose hook is taken or missing, are registered as disabled kprobes, which lets
 * the kernel refuse what is not safe. Enabling one at a function's entry makes ftrace visit every
 * function in the kernel. So where there are many, they stay disabled and are called in bulk. A
 * wildcard's entry probes are then not even registered, which would take a millisecond each:
 * whatever ftrace accepts is safe for them.
 */
#include "../compat/ftrace.h"
#include "../compat/idle.h"
#include "../compat/parts.h"
#include "../family.h"
#include "bulk.h"
#include "ftrace_filter.h"
#include "function_hooks.h"
#include "single_kprobe.h"

/* Below this, separate kprobes are quicker than the grace periods of removing a callback. */
#define FEWEST_IN_BULK 16

struct probe {
	struct stp_kprobe single;
	struct batch *batch;
	bool is_hooked, is_registered, is_in_bulk;
};

/* The sites that are armed together: those with one anchor and one condition. */
struct batch {
	const struct stp_site *example;
	bool is_loaded, is_armed, is_leaving;
	struct stp_bulk *bulk; /* NULL if there are too few. */
	struct stp_function_hooks *hooks;
	struct list_head link;
};

static struct probe *probes;
static unsigned int probe_count, return_count;
static LIST_HEAD(batches);
/* Room for a word for each probe, so that removal needs no allocation. */
static void *scratch;

#define for_each_probe(probe)                                                                      \
	for (struct probe *probe = probes; probe < probes + probe_count; probe++)

static struct stp_bulk *bulk_of(const struct batch *batch)
{
	return STP_HAS_BULK_PART ? batch->bulk : NULL;
}

/* Registration */

struct refusals {
	unsigned int count;
	const struct stp_site *example;
};

static void count_refusal(struct kprobe *kprobe, void *refusals_so_far)
{
	struct refusals *refusals = refusals_so_far;

	refusals->count++;
	refusals->example = container_of(kprobe, struct stp_kprobe, kernel.kp)->site;
}

static unsigned long ftrace_call_of(const struct probe *probe)
{
	return probe->single.site->kprobe.is_function_start
		       ? stp_find_ftrace_call(probe->single.address)
		       : 0;
}

/* The kernel refuses probes in a module as soon as it starts to go, before any notifier hears. */
static bool is_in_departing_module(const struct stp_kprobe_site *site, int error)
{
	return error == -ENOENT && site->anchor && site->anchor->kind == STP_ANCHOR_MODULE;
}

static int add_probe(struct probe *probe, struct refusals *refusals)
{
	const struct stp_kprobe_site *site = &probe->single.site->kprobe;
	struct kprobe *kprobe = &probe->single.kernel.kp;
	struct stp_bulk *bulk = bulk_of(probe->batch);
	int error = 0;

	if (probe->is_hooked)
		return 0;
	if (stp_attach_is_interrupted())
		return -EINTR;
	if (bulk && !site->is_return && (site->may_be_refused || !STP_KPROBES_USE_FTRACE))
		kprobe->addr = (kprobe_opcode_t *)ftrace_call_of(probe);
	probe->is_in_bulk = kprobe->addr;
	if (!probe->is_in_bulk) {
		error = stp_kprobe_register(&probe->single, return_count);
		probe->is_registered = !error;
		probe->is_in_bulk = !error && bulk && kprobe_ftrace(kprobe);
	}
	if (bulk && probe->is_in_bulk)
		stp_bulk_add(bulk, kprobe);
	if (is_in_departing_module(site, error))
		return 0;
	if (error && (!(site->may_be_refused || site->is_optional) || error == -ENOMEM ||
		      error == -EDQUOT || error == -E2BIG))
		return stp_refuse_site(probe->single.site, error, stp_kprobe_explain(error));
	if (error)
		count_refusal(kprobe, refusals);
	return 0;
}

/*
 * At one address the newest probe runs first, and returns unwind in reverse. So this order makes
 * handlers run in the script's order, with entry probes ahead of any @entry.
 */
static int add_probes(struct batch *batch, struct refusals *refusals)
{
	int error = 0;

	for (unsigned int i = 0; i < probe_count && !error; i++)
		if (probes[i].batch == batch && probes[i].single.site->kprobe.is_return)
			error = add_probe(&probes[i], refusals);
	for (unsigned int i = probe_count; i-- && !error;)
		if (probes[i].batch == batch && !probes[i].single.site->kprobe.is_return)
			error = add_probe(&probes[i], refusals);
	return error;
}

static int load_batch(struct batch *batch, struct refusals *refusals)
{
	unsigned int count = 0, ftrace_count = 0;
	bool keeps_order_in_bulk = true;
	int error = 0;

	batch->is_loaded = true;
	if (STP_HAS_BULK_PART && !batch->example->condition)
		error = stp_hook_functions(batch->example->kprobe.anchor, &batch->hooks);
	if (error)
		return error;
	for_each_probe(probe) {
		if (probe->batch != batch)
			continue;
		probe->is_in_bulk = false;
		probe->is_hooked = STP_HAS_BULK_PART && stp_site_is_hooked(probe->single.site);
		if (probe->is_hooked)
			continue;
		stp_kprobe_set_up(&probe->single);
		count++;
		ftrace_count += ftrace_call_of(probe) != 0;
		if (!STP_KPROBES_USE_FTRACE && probe->single.site->entry_handler)
			keeps_order_in_bulk = false;
	}
	if (STP_HAS_BULK_PART && STP_FTRACE_SAVES_ALL && keeps_order_in_bulk &&
	    ftrace_count >= FEWEST_IN_BULK) {
		batch->bulk = stp_bulk_create(count);
		if (!batch->bulk)
			return -ENOMEM;
	}
	error = add_probes(batch, refusals);
	if (error || !bulk_of(batch))
		return error;
	error = stp_bulk_seal(batch->bulk, count_refusal, refusals);
	return error && error != -EINTR ? stp_refuse_site(batch->example, error, NULL) : error;
}

/* Arming */

static bool is_armed_alone(struct probe *probe)
{
	return probe->is_registered && !probe->is_in_bulk;
}

static int arm(struct batch *batch)
{
	int error = bulk_of(batch) ? stp_bulk_arm(batch->bulk) : 0;

	if (error)
		return stp_refuse_site(batch->example, error,
				       "ftrace refused it; see the sysctl kernel.ftrace_enabled");
	batch->is_armed = true;
	for_each_probe(probe) {
		if (probe->batch != batch || !is_armed_alone(probe))
			continue;
		if (stp_attach_is_interrupted())
			return -EINTR;
		error = enable_kprobe(&probe->single.kernel.kp);
		if (error)
			return stp_refuse_site(probe->single.site, error, NULL);
	}
	return 0;
}

/* Such hooks have no condition, so they go only with their image or the script. */
static void unhook(struct batch *batch)
{
	if (STP_HAS_BULK_PART)
		stp_unhook_functions(batch->hooks);
	batch->hooks = NULL;
}

static void disarm(struct batch *batch)
{
	batch->is_armed = false;
	unhook(batch);
	if (bulk_of(batch))
		stp_bulk_disarm(batch->bulk);
	for_each_probe(probe) {
		if (probe->batch != batch || !is_armed_alone(probe))
			continue;
		disable_kprobe(&probe->single.kernel.kp);
		cond_resched();
	}
}

static bool image_is_present(const struct batch *batch)
{
	const struct stp_anchor *anchor = batch->example->kprobe.anchor;

	return !anchor || stp_anchor_value(anchor);
}

static int arm_wanted_batches(void)
{
	struct batch *batch;
	int error = 0;

	list_for_each_entry(batch, &batches, link) {
		bool is_wanted = batch->is_loaded && image_is_present(batch) &&
				 stp_site_is_wanted(batch->example);

		if (is_wanted && !batch->is_armed && !error)
			error = arm(batch);
		else if (!is_wanted && batch->is_armed)
			disarm(batch);
	}
	return error;
}

/* Coming and going */

static int load_present_batches(void)
{
	struct refusals refusals = {};
	struct batch *batch;

	/* Newest first, like the probes within a batch. */
	list_for_each_entry(batch, &batches, link) {
		int error;

		if (batch->is_loaded || !image_is_present(batch))
			continue;
		error = load_batch(batch, &refusals);
		if (error)
			return error;
	}
	if (refusals.count)
		stp_report_warning("the kernel refused to probe %u of the places that a wildcard "
				   "or an optional point matched, such as %s",
				   refusals.count, refusals.example->point);
	return arm_wanted_batches();
}

/* Lists in `scratch` the leaving probes of one kind, which then share a grace period. */
static unsigned int list_leaving(bool is_return)
{
	unsigned int count = 0;

	for_each_probe(probe) {
		if (!probe->is_registered || !probe->batch->is_leaving ||
		    probe->single.site->kprobe.is_return != is_return)
			continue;
		stp_count_loss(STP_LOSS_RETURN, probe->single.site, probe->single.kernel.nmissed);
		stp_count_loss(STP_LOSS_REENTRY, probe->single.site,
			       probe->single.kernel.kp.nmissed);
		probe->is_registered = false;
		stp_kprobe_credit_pool(&probe->single);
		((void **)scratch)[count++] =
			is_return ? (void *)&probe->single.kernel : &probe->single.kernel.kp;
	}
	return count;
}

static void unload_batches(bool all)
{
	struct batch *batch;

	list_for_each_entry(batch, &batches, link) {
		batch->is_leaving = batch->is_loaded && (all || !image_is_present(batch));
		if (!batch->is_leaving)
			continue;
		batch->is_loaded = false;
		batch->is_armed = false;
		unhook(batch);
		if (bulk_of(batch))
			stp_bulk_destroy(batch->bulk);
		batch->bulk = NULL;
	}
	unregister_kprobes(scratch, list_leaving(false));
	unregister_kretprobes(scratch, list_leaving(true));
	stp_wait_for_idle_cpus();
}

/* Hooks */

static struct batch *batch_for(const struct stp_site *site)
{
	struct batch *batch;

	list_for_each_entry(batch, &batches, link)
		if (batch->example->kprobe.anchor == site->kprobe.anchor &&
		    batch->example->condition == site->condition)
			return batch;
	batch = stp_allocate_table(1, sizeof(*batch));
	if (batch) {
		batch->example = site;
		list_add(&batch->link, &batches);
	}
	return batch;
}

static int attach_kprobes(void)
{
	unsigned int count = stp_count_sites(STP_FAMILY_KPROBE);
	const struct stp_site *site;

	probes = stp_allocate_table(count, sizeof(*probes));
	scratch = stp_allocate_table(count, sizeof(void *));
	if (!probes || !scratch)
		return -ENOMEM;
	stp_for_each_site(site, STP_FAMILY_KPROBE) {
		struct batch *batch = batch_for(site);

		if (!batch)
			return -ENOMEM;
		probes[probe_count++] = (struct probe){ .single.site = site, .batch = batch };
		return_count += site->kprobe.is_return;
	}
	return (STP_HAS_BULK_PART ? stp_function_hooks_start() : 0) ?: load_present_batches();
}

static void ease_hooks(void)
{
	if (STP_HAS_BULK_PART && stp_session_is_running())
		stp_function_hooks_ease();
}

static void follow_conditions(void)
{
	arm_wanted_batches();
}

/*
 * Probes in departing code are disarmed before the kernel kills them, as some kernels forget to
 * tell ftrace. They are unregistered only afterwards: the kernel leaks an optimised one that is
 * killed on its way out, and then refuses that address, with a WARNING.
 */
static void follow_modules(void)
{
	if (stp_session.has_failed)
		arm_wanted_batches();
	else
		load_present_batches();
	ease_hooks();
}

static void forget_departed_code(void)
{
	unload_batches(false);
}

/* The kernel's calls wait for running handlers themselves. */
static void detach_kprobes(void)
{
	struct batch *batch, *next;

	if (STP_HAS_BULK_PART)
		stp_function_hooks_stop();
	unload_batches(true);
	if (STP_HAS_BULK_PART)
		stp_function_hooks_release();
	list_for_each_entry_safe(batch, next, &batches, link)
		stp_platform_free(batch);
	stp_platform_free(scratch);
	stp_platform_free(probes);
}

const struct stp_family_ops stp_kprobe_family = {
	.attach = attach_kprobes,
	.begun = ease_hooks,
	.conditions_changed = follow_conditions,
	.modules_changed = follow_modules,
	.module_code_is_gone = forget_departed_code,
	.detach = detach_kprobes,
};
