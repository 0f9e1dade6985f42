// SPDX-License-Identifier: GPL-2.0
/*
 * Perf events, timer.profile and watchpoints. To the kernel all are perf events, and a site has one
 * on each CPU. A site that is meant for one program tests the current task at each hit.
 */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>

#include "../hooks.h"
#include "../tasks.h"
#include "../userspace/programs.h"
#include "core/native.h"

/* What kernel/events/core.c puts in an event's count of interrupts when it throttles the event. */
#define THROTTLED (~0ULL)

struct cpu_event {
	struct perf_event *event;
	u64 count_at_switch; /* Of a process's counter: when the current task came on the CPU. */
	unsigned long last_idle_jiffy;
};

struct source {
	const struct stp_site *site;
	struct cpu_event *cpus;
	bool is_open, is_enabled;
	/* The processes that it is for, if not all. */
	pid_t pid;
	struct stp_process_filter filter;
	bool keeps_to_cgroup;
	/* Of a process's counter: the sum over time slices that have ended. */
	atomic64_t total;
	struct stp_hook switches;
	/* Of the events that have been closed, in ns: how long they were wanted, and had a counter.
	 */
	u64 time_enabled, time_running;
};

struct source_table {
	struct source *sources;
	unsigned int count;
};

static struct source_table perf_table, watchpoint_table;

#define for_each_source(source, table)                                                             \
	for (struct source *source = (table)->sources; source < (table)->sources + (table)->count; \
	     source++)

static bool is_watchpoint(const struct source *source)
{
	return source->site->family == STP_FAMILY_WATCHPOINT;
}

static bool is_counter(const struct source *source)
{
	return !is_watchpoint(source) && source->site->perf.counter;
}

static bool is_for_current_task(const struct source *source)
{
	if (source->keeps_to_cgroup && !stp_is_in_target_set(current))
		return false;
	if (source->pid)
		return current->tgid == source->pid;
	return !source->filter.program ||
	       stp_filter_takes_program(&source->filter, stp_program_of(current->mm));
}

/* The kernel counts samples from tick to tick, and an idle CPU has none. So a jiffy stands in. */
static void keep_idle_from_throttling(struct source *source, struct perf_event *event)
{
	struct cpu_event *cpu = &source->cpus[raw_smp_processor_id()];

	if (cpu->last_idle_jiffy != jiffies)
		event->hw.interrupts = 1;
	cpu->last_idle_jiffy = jiffies;
}

static void on_sample(struct perf_event *event, struct perf_sample_data *data, struct pt_regs *regs)
{
	struct source *source = event->overflow_handler_context;
	int type = is_watchpoint(source) ? _STP_PROBE_HANDLER_HWBKPT : _STP_PROBE_HANDLER_PERF;

	if (unlikely(event->hw.interrupts == THROTTLED))
		stp_count_loss(STP_LOSS_THROTTLE, source->site, 1);
	else if (is_idle_task(current))
		keep_idle_from_throttling(source, event);
	/* What execve writes, as it clears the new program's memory, is not the program's doing. */
	if (is_watchpoint(source) && source->site->watchpoint.in_process && current->in_execve)
		return;
	if (is_for_current_task(source))
		stp_hit(source->site, type, regs);
}

/* Counters */

static const char too_few_counters[] =
	"the processor has no hardware counter free for it; use fewer at once, or stop what holds "
	"them, such as perf or the sysctl kernel.nmi_watchdog";

/* With interrupts off. The kernel's own reader for such a place is not exported. */
static u64 read_on_this_cpu(struct source *source)
{
	int cpu = raw_smp_processor_id();
	/* Pairs with open_on_cpu(). */
	struct perf_event *event = READ_ONCE(source->cpus[cpu].event);

	if (!event)
		return 0;
	if (READ_ONCE(event->oncpu) == cpu)
		event->pmu->read(event);
	return local64_read(&event->count);
}

/* Runs in the task that is leaving the CPU. */
static void on_task_switch(void *argument)
{
	struct source *source = argument;
	struct cpu_event *cpu = &source->cpus[raw_smp_processor_id()];
	u64 count = read_on_this_cpu(source);

	if (is_for_current_task(source) && count > cpu->count_at_switch)
		atomic64_add(count - cpu->count_at_switch, &source->total);
	cpu->count_at_switch = count;
}

static bool has_lost_its_counter(const struct perf_event *event)
{
	return event && READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR;
}

static s64 read_counter(struct stp_context *c, struct source *source)
{
	const struct cpu_event *cpu = &source->cpus[raw_smp_processor_id()];
	u64 count = read_on_this_cpu(source), before = cpu->count_at_switch;

	if (has_lost_its_counter(READ_ONCE(cpu->event)))
		stp_fail(c, "@perf(\"%s\") has stopped counting: %s", source->site->perf.counter,
			 too_few_counters);
	if (!source->switches.callback)
		return count;
	return atomic64_read(&source->total) +
	       (is_for_current_task(source) && count > before ? count - before : 0);
}

STP_LONG_NATIVE(__perf_counter, const struct stp_string *name)
{
	if (c->probe_type == _STP_PROBE_HANDLER_BEEN) {
		stp_fail(c, "@perf cannot be read in a begin, end or error probe");
		return 0;
	}
	/* In a virtual machine, reading a counter traps to the host. */
	stp_owe_work(c, STP_COST_OF_ERROR + perf_table.count * STP_COST_OF_ELEMENT);
	for_each_source(source, &perf_table)
		if (is_counter(source) && !strcmp(source->site->perf.counter, name->text))
			return read_counter(c, source);
	stp_fail(c, "there is no perf probe with .counter(\"%s\")", name->text);
	return 0;
}

/* Events */

static void describe_perf_event(const struct stp_perf_site *site, struct perf_event_attr *attr)
{
	attr->type = site->type;
	attr->config = site->config;
	/* One that took turns with others would count only part of the time. */
	attr->pinned = site->counter != NULL;
	if (site->counter)
		return;
	attr->freq = site->frequency != 0;
	attr->sample_period = site->frequency ?: site->period ?: TICK_NSEC;
}

static void describe_watchpoint(const struct stp_watchpoint_site *site,
				struct perf_event_attr *attr)
{
	hw_breakpoint_init(attr);
	attr->bp_addr = (site->anchor ? stp_anchor_value(site->anchor) : 0) + site->offset;
	attr->bp_len = roundup_pow_of_two(site->length ?: 1);
	attr->bp_type = site->on_read_too ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
}

static const char *explain(const struct source *source, int error)
{
	if (is_watchpoint(source) && error == -ENOSPC)
		return "all of the processor's debug registers (4) are in use";
	if (is_watchpoint(source))
		return "the kernel allows no watchpoint there; the length must be 1, 2, 4 or 8, "
		       "and the address a multiple of it";
	if (error != -ENOENT && error != -EOPNOTSUPP && error != -ENODEV)
		return NULL;
	if (source->site->perf.type == PERF_TYPE_SOFTWARE)
		return "this kernel has no such software event";
	return "this machine has no hardware counter (PMU) for that event, as is usual in a "
	       "virtual machine; try a perf.sw event or timer.profile";
}

static int open_on_cpu(struct source *source, unsigned int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr) };
	struct perf_event *event;

	if (is_watchpoint(source))
		describe_watchpoint(&source->site->watchpoint, &attr);
	else
		describe_perf_event(&source->site->perf, &attr);
	attr.disabled = !source->is_enabled;
	event = perf_event_create_kernel_counter(&attr, cpu, NULL, on_sample, source);
	if (!IS_ERR(event)) {
		/* Pairs with the handlers' READ_ONCE(), on which their loads depend. */
		smp_store_release(&source->cpus[cpu].event, event);
		return has_lost_its_counter(event)
			       ? stp_refuse_site(source->site, -EBUSY, too_few_counters)
			       : 0;
	}
	if (!cpu_online(cpu))
		return 0;
	return stp_refuse_site(source->site, PTR_ERR(event), explain(source, PTR_ERR(event)));
}

static void close_on_cpu(struct source *source, unsigned int cpu)
{
	struct perf_event *event = xchg(&source->cpus[cpu].event, NULL);
	u64 enabled, running;

	if (!event)
		return;
	perf_event_read_value(event, &enabled, &running);
	source->time_enabled += enabled;
	source->time_running += running;
	if (is_counter(source) && stp_session_is_running())
		synchronize_rcu();
	perf_event_release_kernel(event);
}

static void set_enabled(struct source *source, bool enabled)
{
	unsigned int cpu;

	if (enabled == source->is_enabled)
		return;
	source->is_enabled = enabled;
	for_each_possible_cpu(cpu) {
		struct perf_event *event = source->cpus[cpu].event;

		if (event && enabled)
			perf_event_enable(event);
		else if (event)
			perf_event_disable(event);
	}
}

/* Opens the events, or closes them if they watch a module that has gone. */
static int follow_image(struct source *source)
{
	const struct stp_anchor *anchor =
		is_watchpoint(source) ? source->site->watchpoint.anchor : NULL;
	bool is_present = !anchor || stp_anchor_value(anchor);
	unsigned int cpu;
	int error = 0;

	if (is_present == source->is_open)
		return 0;
	source->is_open = is_present;
	for_each_possible_cpu(cpu) {
		if (!is_present)
			close_on_cpu(source, cpu);
		else if (cpu_online(cpu) && !error)
			error = open_on_cpu(source, cpu);
	}
	return error;
}

static int choose_processes(struct source *source)
{
	const struct stp_site *site = source->site;
	const char *program = is_watchpoint(source) ? NULL : site->perf.process;

	source->keeps_to_cgroup = program && stp_has_target_cgroup();
	if (program && (program[0] || source->keeps_to_cgroup))
		return stp_make_filter(&source->filter, site, program, 0);
	if (is_watchpoint(source) ? !site->watchpoint.in_process : !program)
		return 0;
	if (is_watchpoint(source) && site->watchpoint.anchor)
		return stp_refuse_site(site, -EINVAL, "a process's watchpoint needs an address");
	source->pid = (is_watchpoint(source) ? site->watchpoint.pid : 0) ?: stp_session.target;
	return source->pid ? 0 : stp_refuse_site(site, -ESRCH, "there is no target; use -c or -x");
}

static int follow_switches(struct source *source)
{
	int error;

	source->switches = (struct stp_hook){ .callback = on_task_switch, .argument = source };
	error = stp_hook_one(&source->switches, stp_find_tracepoint("sched_switch"));
	return error ? stp_refuse_site(source->site, error, "cannot follow task switches") : 0;
}

/* Hooks, for either table */

static int attach(struct source_table *table, enum stp_family family)
{
	const struct stp_site *site;

	table->sources = stp_allocate_table(stp_count_sites(family), sizeof(struct source));
	if (!table->sources)
		return -ENOMEM;
	stp_for_each_site(site, family) {
		struct source *source = &table->sources[table->count];
		int error;

		source->cpus = stp_allocate_table(nr_cpu_ids, sizeof(*source->cpus));
		if (!source->cpus)
			return -ENOMEM;
		table->count++;
		source->site = site;
		source->is_enabled = is_counter(source) || stp_site_is_wanted(site);
		error = choose_processes(source) ?: follow_image(source);
		if (!error && is_counter(source) && site->perf.process)
			error = follow_switches(source);
		if (error)
			return error;
	}
	return 0;
}

static void follow_conditions(struct source_table *table)
{
	for_each_source(source, table)
		set_enabled(source, is_counter(source) || stp_site_is_wanted(source->site));
}

/* An event does not come back with its CPU. */
static void reopen_on_cpu(struct source_table *table, unsigned int cpu)
{
	for_each_source(source, table) {
		close_on_cpu(source, cpu);
		if (source->is_open)
			open_on_cpu(source, cpu);
	}
}

static void detach(struct source_table *table)
{
	for_each_source(source, table) {
		set_enabled(source, false);
		stp_unhook_one(&source->switches);
	}
}

static void report_turns_taken(const struct source *source)
{
	u64 percent = div64_u64(source->time_running, source->time_enabled / 100 + 1);

	if (is_counter(source) || source->time_running == source->time_enabled || percent >= 99)
		return;
	stp_report_warning("%s saw only about %llu%% of its events, because it took turns with "
			   "others at the processor's counters; use fewer at once",
			   source->site->point, percent);
}

static void release(struct source_table *table)
{
	unsigned int cpu;

	for_each_source(source, table) {
		for_each_possible_cpu(cpu)
			close_on_cpu(source, cpu);
		report_turns_taken(source);
		stp_platform_free(source->cpus);
	}
	stp_platform_free(table->sources);
	*table = (struct source_table){};
}

#define DEFINE_HOOKS(kind, family)                                                                 \
	static int attach_##kind(void)                                                             \
	{                                                                                          \
		return attach(&kind##_table, family);                                              \
	}                                                                                          \
	static void follow_##kind##_conditions(void)                                               \
	{                                                                                          \
		follow_conditions(&kind##_table);                                                  \
	}                                                                                          \
	static void reopen_##kind(unsigned int cpu)                                                \
	{                                                                                          \
		reopen_on_cpu(&kind##_table, cpu);                                                 \
	}                                                                                          \
	static void detach_##kind(void)                                                            \
	{                                                                                          \
		detach(&kind##_table);                                                             \
	}                                                                                          \
	static void release_##kind(void)                                                           \
	{                                                                                          \
		release(&kind##_table);                                                            \
	}

DEFINE_HOOKS(perf, STP_FAMILY_PERF)
DEFINE_HOOKS(watchpoint, STP_FAMILY_WATCHPOINT)

static void follow_watched_modules(void)
{
	for_each_source(source, &watchpoint_table)
		follow_image(source);
}

const struct stp_family_ops stp_perf_family = {
	.attach = attach_perf,
	.conditions_changed = follow_perf_conditions,
	.cpu_came_online = reopen_perf,
	.detach = detach_perf,
	.wait = stp_wait_for_rcu,
	.release = release_perf,
};

const struct stp_family_ops stp_watchpoint_family = {
	.attach = attach_watchpoint,
	.conditions_changed = follow_watchpoint_conditions,
	.modules_changed = follow_watched_modules,
	.cpu_came_online = reopen_watchpoint,
	.detach = detach_watchpoint,
	.wait = stp_wait_for_rcu,
	.release = release_watchpoint,
};
