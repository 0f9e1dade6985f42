// SPDX-License-Identifier: GPL-2.0
/* Runs begin, end and error probes, which may sleep between the slices of their budget. */
#include <linux/rcupdate.h>
#include <linux/sched.h>

#include "frame.h"

static const struct stp_context *serial_context;

bool stp_context_is_serial(const struct stp_context *c)
{
	return c == READ_ONCE(serial_context);
}

bool stp_run_preemptibly(struct stp_context *c, void (*work)(void *), void *argument)
{
	bool may_sleep;

	if (!stp_context_is_serial(c) || (work && !stp_stack_can_allocate()))
		return false;
	preempt_enable();
	/* Embedded C may be holding a lock. preemptible() will not do: in some kernels it is 0. */
	may_sleep = !in_atomic() && !irqs_disabled() && !rcu_preempt_depth();
	if (may_sleep) {
		if (work)
			work(argument);
		cond_resched();
	}
	preempt_disable();
	return may_sleep;
}

static void call(void *work)
{
	(*(void (**)(void))work)();
}

bool stp_platform_pause(struct stp_context *c, void (*work)(void))
{
	if (stp_context_is_serial(c))
		c->cached &= ~STP_CACHED_MAPPINGS;
	return stp_run_preemptibly(c, work ? call : NULL, &work);
}

/* No other handler runs at such a time. So the task keeps its context if it sleeps and wakes on
 * another CPU. */
void stp_platform_run_serial(void (*work)(struct stp_context *c, const void *argument),
			     const void *argument)
{
	struct stp_context *c;

	preempt_disable();
	c = raw_cpu_read(stp_cpu_context);
	c->busy = 1;
	c->probe_type = _STP_PROBE_HANDLER_BEEN;
	c->regs = NULL;
	stp_measure_stack(c);
	WRITE_ONCE(serial_context, c);
	work(c, argument);
	WRITE_ONCE(serial_context, NULL);
	c->busy = 0;
	preempt_enable();
	cond_resched();
}
