// SPDX-License-Identifier: GPL-2.0
/* The table of probe families, and the order in which their hooks are called. */
#include <linux/cpu.h>
#include <linux/module.h>

#include "compat/parts.h"
#include "compat/timers.h"
#include "frame.h"
#include "hooks.h"

/* A family that was not built has NULL. */
#define DECLARE_FAMILY(NAME, name)                                                                 \
	extern STP_OPTIONAL const struct stp_family_ops stp_##name##_family;
STP_ATTACHED_FAMILIES(DECLARE_FAMILY)

#define FAMILY_ROW(NAME, name) [STP_FAMILY_##NAME] = &stp_##name##_family,
/* The core runs begin, end and error probes, so STP_FAMILY_LIFE has no row. */
static const struct stp_family_ops *const families[STP_FAMILY_COUNT] = { STP_ATTACHED_FAMILIES(
	FAMILY_ROW) };

/* Held around every hook. */
static DEFINE_MUTEX(hook_lock);
/* Those whose `attach` has been called, and whose `release` has not. */
static const struct stp_family_ops *attached[STP_FAMILY_COUNT];

#define CALL_HOOKS(hook, ...)                                                                      \
	for (int family = 0; family < STP_FAMILY_COUNT; family++)                                  \
		if (attached[family] && attached[family]->hook)                                    \
	attached[family]->hook(__VA_ARGS__)

/* Conditions */

struct watched_condition {
	const stp_u8 *value;
	bool held;
};

static struct watched_condition *conditions;
static unsigned int condition_count;

static int watch_conditions(void)
{
	const stp_u8 *previous = NULL;

	if (!stp_script.update_conditions)
		return 0;
	conditions = stp_allocate_table(stp_script.site_count, sizeof(*conditions));
	if (!conditions)
		return -ENOMEM;
	for (u32 i = 0; i < stp_script.site_count; i++) {
		const stp_u8 *value = stp_script.sites[i].condition;

		if (!value || value == previous)
			continue;
		conditions[condition_count++] = (struct watched_condition){ value, *value };
		previous = value;
	}
	return 0;
}

static bool update_conditions(void)
{
	bool changed = false;

	if (!stp_script.update_conditions)
		return false;
	stp_hit(stp_script.update_conditions, _STP_PROBE_HANDLER_TIMER, NULL);
	for (unsigned int i = 0; i < condition_count; i++) {
		bool holds = READ_ONCE(*conditions[i].value);

		changed |= holds != conditions[i].held;
		conditions[i].held = holds;
	}
	return changed;
}

bool stp_families_rearm(void)
{
	mutex_lock(&hook_lock);
	if (stp_session_is_running())
		CALL_HOOKS(conditions_changed);
	mutex_unlock(&hook_lock);
	return stp_session_is_running();
}

static void rearm(struct work_struct *work)
{
	stp_families_rearm();
}

static DECLARE_WORK(rearm_work, rearm);

void stp_families_check_conditions(void)
{
	if (update_conditions())
		queue_work(system_dfl_wq, &rearm_work);
}

/* Modules */

static bool has_departures;

static int on_module_event(struct notifier_block *block, unsigned long state, void *module)
{
	bool changed;

	mutex_lock(&hook_lock);
	/* LIVE ends the init code, and catches a module that was half loaded at the start. */
	if (state == MODULE_STATE_GOING)
		changed = stp_anchors_remove_module(module);
	else
		changed = stp_anchors_add_module(module);
	if (changed)
		CALL_HOOKS(modules_changed);
	has_departures |= changed && state != MODULE_STATE_COMING;
	mutex_unlock(&hook_lock);
	return NOTIFY_DONE;
}

static int after_module_event(struct notifier_block *block, unsigned long state, void *module)
{
	mutex_lock(&hook_lock);
	if (has_departures)
		CALL_HOOKS(module_code_is_gone);
	has_departures = false;
	mutex_unlock(&hook_lock);
	return NOTIFY_DONE;
}

/* On either side of the kprobe layer's own notifier, which kills the probes in departing code. */
static struct notifier_block module_watcher = { .notifier_call = on_module_event, .priority = 1 };
static struct notifier_block late_watcher = { .notifier_call = after_module_event, .priority = -1 };
static bool is_watching_modules;

static int watch_modules(void)
{
	for (u32 i = 0; i < stp_script.anchor_count; i++)
		is_watching_modules |= stp_script.anchors[i].kind == STP_ANCHOR_MODULE;
	if (!is_watching_modules)
		return 0;
	return register_module_notifier(&late_watcher) ?: register_module_notifier(&module_watcher);
}

/* CPUs */

static struct cpumask new_cpus;
static int hotplug_state;

static void greet_new_cpus(struct work_struct *work)
{
	unsigned int cpu;

	/* Lets the hotplug operation that queued this finish. */
	cpus_read_lock();
	cpus_read_unlock();
	mutex_lock(&hook_lock);
	for_each_possible_cpu(cpu)
		if (cpumask_test_and_clear_cpu(cpu, &new_cpus))
			CALL_HOOKS(cpu_came_online, cpu);
	mutex_unlock(&hook_lock);
}

static DECLARE_WORK(hotplug_work, greet_new_cpus);

/* Creating a perf event takes the hotplug lock, which is held here. */
static int on_cpu_online(unsigned int cpu)
{
	cpumask_set_cpu(cpu, &new_cpus);
	queue_work(system_dfl_wq, &hotplug_work);
	return 0;
}

static int watch_cpus(void)
{
	bool is_needed = false;

	for (int family = 0; family < STP_FAMILY_COUNT; family++)
		if (families[family] && families[family]->cpu_came_online)
			is_needed |= stp_count_sites(family) > 0;
	if (!is_needed)
		return 0;
	hotplug_state =
		cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "spile:online", on_cpu_online, NULL);
	if (hotplug_state > 0)
		return 0;
	stp_report_error("cannot watch for new CPUs (errno %d); are many scripts running?",
			 -hotplug_state);
	return hotplug_state;
}

/* Start and end */

static int attach_family(enum stp_family family)
{
	const struct stp_site *site;

	stp_for_each_site(site, family) {
		if (!families[family])
			return stp_refuse_site(site, -EOPNOTSUPP, "this kernel has no such probes");
		attached[family] = families[family];
		return families[family]->attach();
	}
	return 0;
}

int stp_families_attach(void)
{
	int error = stp_anchors_create() ?: watch_conditions() ?: watch_modules() ?: watch_cpus();

	if (error)
		return error;
	mutex_lock(&hook_lock);
	error = stp_anchors_find_loaded_modules();
	for (int family = 0; family < STP_FAMILY_COUNT && !error; family++)
		if (family != STP_FAMILY_LIFE)
			error = attach_family(family);
	mutex_unlock(&hook_lock);
	if (error == -EINTR)
		stp_report_error("interrupted while attaching the probes");
	return error;
}

void stp_families_begin(void)
{
	if (!stp_session_is_running())
		return;
	mutex_lock(&hook_lock);
	if (update_conditions())
		CALL_HOOKS(conditions_changed);
	CALL_HOOKS(begun);
	mutex_unlock(&hook_lock);
}

void stp_families_detach(void)
{
	if (hotplug_state > 0)
		cpuhp_remove_state_nocalls(hotplug_state);
	cancel_work_sync(&hotplug_work);
	cancel_work_sync(&rearm_work);

	mutex_lock(&hook_lock);
	CALL_HOOKS(detach);
	stp_note_detach();
	stp_wait_for_hooks();
	CALL_HOOKS(wait);
	CALL_HOOKS(release);
	memset(attached, 0, sizeof(attached));
	mutex_unlock(&hook_lock);
}

/* End probes may still read a module's variables, so its anchors are followed until now. */
void stp_families_release(void)
{
	if (is_watching_modules) {
		unregister_module_notifier(&module_watcher);
		unregister_module_notifier(&late_watcher);
	}
	stp_anchors_destroy();
	stp_platform_free(conditions);
}
