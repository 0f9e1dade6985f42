// SPDX-License-Identifier: GPL-2.0
/*
 * Gets memory for growing arrays. A handler may hold any of the kernel's locks, so it only raises
 * an interrupt, which then wakes a worker that can allocate.
 *
 * Each CPU has its own, which runs ahead of the task that causes the hits. So a burst waits for its
 * memory, and does not depend on another CPU, which may be busy or paused.
 */
#include <linux/irq_work.h>
#include <linux/workqueue.h>

#include "frame.h"

static struct refiller {
	struct irq_work interrupt;
	struct work_struct work;
} * refillers;

static void refill(struct work_struct *work)
{
	stp_supply_refill();
}

static void wake_worker(struct irq_work *interrupt)
{
	queue_work(system_highpri_wq, &container_of(interrupt, struct refiller, interrupt)->work);
}

void stp_platform_request_refill(void)
{
	irq_work_queue(&refillers[raw_smp_processor_id()].interrupt);
}

int stp_refillers_create(void)
{
	unsigned int cpu;

	refillers = stp_allocate_table(nr_cpu_ids, sizeof(*refillers));
	if (!refillers)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		init_irq_work(&refillers[cpu].interrupt, wake_worker);
		INIT_WORK(&refillers[cpu].work, refill);
	}
	return 0;
}

void stp_refillers_destroy(void)
{
	unsigned int cpu;

	if (!refillers)
		return;
	for_each_possible_cpu(cpu) {
		irq_work_sync(&refillers[cpu].interrupt);
		cancel_work_sync(&refillers[cpu].work);
	}
	stp_platform_free(refillers);
}
