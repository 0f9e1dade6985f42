// SPDX-License-Identifier: GPL-2.0
/* The per-CPU contexts, and what guards a hit: stack room and overload. */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/sched.h>
#include <asm/cpufeature.h>
#include <asm/pgtable_types.h>
#include <asm/tsc.h>

#include "frame.h"
#include "transport/transport.h"

DEFINE_PER_CPU(struct stp_context *, stp_cpu_context);

/* The stack */

/* What one more script function may need: its frame, a native's, and a page fault in that. */
#define ROOM_FOR_A_CALL 3072

static bool is_mapped(unsigned long address)
{
	unsigned int level;
	pte_t *entry = lookup_address(address, &level);

	return entry && pte_flags(*entry) & _PAGE_PRESENT;
}

/* Interrupt and exception stacks have no exported bounds, but each lies above a guard page. */
static bool stack_has_room(unsigned long bytes)
{
	unsigned long top = current_stack_pointer;
	unsigned long room_in_task = top - (unsigned long)current->stack;

	if (room_in_task < THREAD_SIZE)
		return room_in_task >= bytes;
	if (bytes >= THREAD_SIZE)
		return false;
	for (unsigned long page = (top - bytes) & PAGE_MASK; page < (top & PAGE_MASK);
	     page += PAGE_SIZE)
		if (!is_mapped(page))
			return false;
	return true;
}

bool stp_platform_stack_is_low(struct stp_context *c)
{
	const u32 nesting_without_guards = 8;

	if (!IS_ENABLED(CONFIG_VMAP_STACK) && !in_task() && c->nesting > nesting_without_guards)
		return true;
	return !stack_has_room(ROOM_FOR_A_CALL);
}

bool stp_skip_for_low_stack(const struct stp_site *site)
{
	if (stack_has_room(stp_script.limits.stack_room))
		return false;
	stp_count_loss(STP_LOSS_LOW_STACK, site, 1);
	if (stp_total_loss(STP_LOSS_LOW_STACK) > stp_script.limits.skipped &&
	    !stp_script.suppress_handler_errors)
		stp_report_error("skipped too many probe hits: more than MAXSKIPPED (%lld) found "
				 "less stack than MINSTACKSPACE (%lld)",
				 stp_script.limits.skipped, stp_script.limits.stack_room);
	return true;
}

/* Overload */

/* A hit that takes this many cycles is measured, and so is the next. */
#define LONG_HIT (1 << 20)
/* No action takes longer, on average. Time beyond it means that the virtual CPU was paused. */
#define CYCLES_PER_ACTION 4096
#define CYCLES_PER_ARRAY_STEP 1024
/* An emulator's clock runs in real time while its instructions do not. */
#define EMULATION_SLOWDOWN 32

static u64 overload_threshold, overload_interval;

static bool is_emulated(void)
{
	return boot_cpu_has(X86_FEATURE_HYPERVISOR) && hypervisor_cpuid_base("TCGTCGTCGTCG", 0);
}

static void set_overload_limits(void)
{
	size_t scale = is_emulated() ? EMULATION_SLOWDOWN : 1;

	overload_threshold = size_mul(stp_script.limits.overload_threshold, scale);
	overload_interval = size_mul(stp_script.limits.overload_interval, scale);
}

static void charge(struct stp_context *c, u64 now, u64 cycles)
{
	struct stp_cpu_state *cpu = stp_cpu_state(c);

	if (now - cpu->interval_start > overload_interval) {
		cpu->interval_start = now;
		cpu->spent = 0;
	}
	cpu->spent += cycles;
	if (cpu->spent > overload_threshold && stp_session_is_running())
		stp_report_error("probe overhead exceeded the threshold: CPU %d spent over %lld of "
				 "%lld cycles in handlers, the last for %s; do less in them, raise "
				 "-DSTP_OVERLOAD_THRESHOLD, or use -DSTP_NO_OVERLOAD",
				 c->cpu, stp_script.limits.overload_threshold,
				 stp_script.limits.overload_interval,
				 c->site->point ?: "the probes' conditions");
}

/*
 * Reading the clock costs as much as a small handler, so one hit in about 32 stands for all. With
 * -t, every hit comes here.
 */
void stp_run_measured(struct stp_context *c, stp_handler handler, stp_s64 actions)
{
	struct stp_cpu_state *cpu = stp_cpu_state(c);
	u64 start = rdtsc(), steps_before = c->array_steps, cycles;

	stp_run_handler(c, handler, actions);
	cycles = rdtsc() - start;
	if (!overload_threshold || !overload_interval) {
		c->hits_until_measured = stp_script.time_handlers ? 0 : INT_MAX;
		return;
	}
	if (cycles < LONG_HIT) {
		cycles *= cpu->hits_per_sample;
		/* An irregular stride cannot fall into step with a pattern of hits. */
		cpu->hits_per_sample = stp_script.time_handlers ? 1 : 1 + hash_64(start, 6);
	} else {
		u64 actions_used = actions - c->actions_left, steps = c->array_steps - steps_before;

		cycles = min(cycles, LONG_HIT + actions_used * CYCLES_PER_ACTION +
					     steps * CYCLES_PER_ARRAY_STEP);
		cpu->hits_per_sample = 1;
	}
	c->hits_until_measured = cpu->hits_per_sample - 1;
	charge(c, start, cycles);
}

/* Contexts */

static struct stp_cpu_state *create_cpu_state(unsigned int cpu)
{
	size_t frames = stp_stack_depth();
	struct stp_cpu_state *state;

	state = stp_allocate_table(1, struct_size(state, frames, frames) + KSYM_SYMBOL_LEN);
	if (!state)
		return NULL;
	state->ring = stp_trace_ring(cpu);
	state->hits_per_sample = 1;
	state->symbol = (char *)&state->frames[frames];
	return state;
}

/* Every possible CPU gets one, so that a CPU which comes online later is traced too. */
int stp_contexts_create(void)
{
	unsigned int cpu;

	set_overload_limits();
	for_each_possible_cpu(cpu) {
		struct stp_context *c = stp_context_create(cpu);

		if (!c) {
			stp_report_error("there is no memory for the handlers of CPU %u; "
					 "lower -DMAXNESTING or -DMAXSTRINGLEN",
					 cpu);
			return -ENOMEM;
		}
		per_cpu(stp_cpu_context, cpu) = c;
		c->platform = create_cpu_state(cpu);
		if (!c->platform)
			return -ENOMEM;
	}
	return stp_losses_create() ?: stp_refillers_create();
}

void stp_contexts_destroy(void)
{
	unsigned int cpu;

	stp_refillers_destroy();
	stp_losses_destroy();
	for_each_possible_cpu(cpu) {
		struct stp_context *c = per_cpu(stp_cpu_context, cpu);

		if (!c)
			continue;
		stp_platform_free(c->platform);
		stp_context_destroy(c);
	}
}

static const struct stp_context *serial_context;

bool stp_context_is_serial(const struct stp_context *c)
{
	return c == READ_ONCE(serial_context);
}

bool stp_platform_pause(struct stp_context *c, void (*work)(void))
{
	bool may_sleep;

	if (!stp_context_is_serial(c))
		return false;
	preempt_enable();
	/* Embedded C may be holding a lock. */
	may_sleep = !in_atomic() && !irqs_disabled() && !rcu_preempt_depth();
	if (may_sleep) {
		if (work)
			work();
		cond_resched();
	}
	preempt_disable();
	c->cached &= ~STP_CACHED_MAPPINGS;
	return may_sleep;
}

/* No other handler runs at such a time. The task stays on its CPU even while it sleeps. */
void stp_platform_run_serial(void (*work)(struct stp_context *c, const void *argument),
			     const void *argument)
{
	struct stp_context *c;

	migrate_disable();
	preempt_disable();
	c = raw_cpu_read(stp_cpu_context);
	c->busy = 1;
	c->probe_type = _STP_PROBE_HANDLER_BEEN;
	c->regs = NULL;
	WRITE_ONCE(serial_context, c);
	work(c, argument);
	WRITE_ONCE(serial_context, NULL);
	c->busy = 0;
	preempt_enable();
	migrate_enable();
	cond_resched();
}
